//go:build !amd64 && !arm64

package vector

func supported() []*instructionSet { return []*instructionSet{portable} }

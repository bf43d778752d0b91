//go:build !amd64

package vector

func supported() []*instructionSet { return []*instructionSet{portable} }

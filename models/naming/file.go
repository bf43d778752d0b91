package naming

import (
	"errors"
	"fmt"
	"hash/crc32"

	"tidecast/models/tensor"
	"tidecast/models/tensorfile"
)

// A prototypes file is a safetensors file with the encoder's weights, matrices of prototypes and of
// members for each age, and a description as JSON under this metadata key. formatVersion changes whenever
// the same numbers would come to mean something else, as through a change to the traits or to Ages.
const (
	prototypesKey = "tidecast.prototypes"
	formatVersion = 1
)

type description struct {
	Version int    `json:"version"`
	Kinds   []Kind `json:"kinds"`
	Members int    `json:"members"`
	// Checksum is the CRC-32 of the matrices.
	Checksum uint32 `json:"checksum"`
}

func scorerName(age int) string  { return fmt.Sprintf("prototypes.%d", age) }
func membersName(age int) string { return fmt.Sprintf("members.%d", age) }

// Marshal returns the prototypes' file.
func (p *Prototypes) Marshal() ([]byte, error) {
	described := description{Version: formatVersion, Kinds: p.Kinds, Checksum: p.checksum()}
	if p.members[0] != nil {
		described.Members = p.members[0].Cols
	}
	return tensorfile.Encode(prototypesKey, described, &p.layout, p.weights, nil)
}

// Load reads a prototypes file.
func Load(path string) (*Prototypes, error) {
	data, err := tensorfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("prototypes: %w", err)
	}
	p, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("prototypes %s: %w", path, err)
	}
	return p, nil
}

// Decode reads what Marshal wrote.
func Decode(data []byte) (*Prototypes, error) {
	const remedy = "make one with 'tidecast name'"
	file, err := tensorfile.Open(data)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, remedy)
	}
	var described description
	if !file.Describe(prototypesKey, &described) {
		return nil, errors.New("not a file of prototypes: " + remedy)
	}
	if described.Version != formatVersion {
		return nil, fmt.Errorf("the file has format version %d and this release reads version %d: upgrade tidecast", described.Version, formatVersion)
	}
	if err := validate(described.Kinds); err != nil {
		return nil, err
	}
	if described.Members < 0 || described.Members > mostMembers(len(described.Kinds)) {
		return nil, fmt.Errorf("the file is damaged: it tells of %d members", described.Members)
	}
	p := newPrototypes(described.Kinds, described.Members)
	if p.weights, _, err = file.Weights(&p.layout); err != nil {
		return nil, err
	}
	if p.checksum() != described.Checksum {
		return nil, errors.New("the file is damaged: its checksum is wrong")
	}
	return p, nil
}

func (p *Prototypes) checksum() (sum uint32) {
	for _, w := range p.layout.Weights {
		sum = crc32.Update(sum, crc32.IEEETable, tensorfile.Bytes(tensor.Of(w, p.weights)))
	}
	return sum
}

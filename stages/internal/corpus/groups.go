package corpus

import "math/bits"

// BinCount bins of whole groups give errors that are good to 6%. It is prime so that the groups of any one Role fill
// the bins evenly.
const BinCount = 127

// MinChains is the smallest number of chains that leaves some for each Role.
const MinChains = 32

const (
	// minGroupCount groups fill every bin, and leave 16 for each held-out Role.
	minGroupCount = 128
	maxGroupSize  = 32
)

// Grouping says which chains of a corpus are independent. The chains of a group may have shared random numbers, so
// every bin and every Role takes whole groups.
type Grouping struct {
	// GroupSize is the number of consecutive chains in a group. Zero means 1.
	GroupSize int `json:"group_size,omitempty"`
}

// ChooseGrouping returns the largest groups, a power of two up to 32, of which chainCount chains make at least 128.
// With fewer than 256 chains, each is a group.
func ChooseGrouping(chainCount int) Grouping {
	limit := min(max(chainCount/minGroupCount, 1), maxGroupSize)
	return Grouping{GroupSize: 1 << (bits.Len(uint(limit)) - 1)}
}

// GetBin returns the index of a chain's bin, below BinCount.
func (g Grouping) GetBin(chain int32) int { return int(chain) / max(g.GroupSize, 1) % BinCount }

// GetPairedSize returns the smallest number of consecutive chains that makes whole groups, and has as many ordered
// starts (even chains) as random ones (odd chains).
func (g Grouping) GetPairedSize() int { return max(g.GroupSize, 2) }

// SelectRole returns a function that reports whether a chain has the role.
func (g Grouping) SelectRole(role Role) func(chain int32) bool {
	roles := [8]Role{6: Choose, 7: Report}
	return func(chain int32) bool { return roles[int(chain)/g.GetPairedSize()%len(roles)] == role }
}

// Role is the use that learning makes of a chain.
type Role int

// Operators are trained on some chains, stopped and ordered on others, and reported on the rest.
const (
	Train Role = iota
	Choose
	Report
)

// Share is the fraction of the chains that has the role.
func (r Role) Share() float64 { return [...]float64{Train: 0.75, Choose: 0.125, Report: 0.125}[r] }

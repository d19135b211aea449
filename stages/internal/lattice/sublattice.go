package lattice

// Sublattice is all sites, or those of one parity of x + y.
type Sublattice int

// The sublattices.
const (
	Whole Sublattice = iota
	Even
	Odd
)

// Has reports whether a site is in it.
func (s Sublattice) Has(at Vector) bool { return s == Whole || Even+Sublattice((at[0]+at[1])&1) == s }

// Translate returns the sublattice that s becomes when it is moved by offset.
func (s Sublattice) Translate(offset Vector) Sublattice {
	if s == Whole || Even.Has(offset) {
		return s
	}
	return Even + Odd - s
}

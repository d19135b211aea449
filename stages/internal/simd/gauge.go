package simd

// gaugeSite holds the byte offsets, within one axis's bonds, of a site and of the sites that its updates touch. The
// generator knows its layout.
type gaugeSite struct {
	here     uint32
	up, down [3]uint32
	// diagonal[d][k] is one step up axis d and one step down axis d+1+k.
	diagonal [3][2]uint32
}

// GaugeSweeper makes the local moves of a Z2 gauge field with matter on a periodic cubic lattice. It is not safe for
// concurrent use.
type GaugeSweeper struct {
	// bonds is the caller's array, and padded the one that is updated. They may be the same.
	bonds, padded []Lanes
	// planeStride is the distance in padded between two planes of planeSize sites.
	planeSize, planeStride int
	sites                  []gaugeSite
	link, matter           *MaskSource
}

// matterPass follows the passes 0 to 2, which flip the bonds along one axis.
const matterPass = 3

// Addresses that differ by a multiple of cacheWayLanes compete for one set of the L1 cache. If a plane has such a size,
// a site's neighbors along the last axis all do, which costs a fifth of the rate at 32^3. From minPaddedPlaneSize sites
// on, the sweeper then works on a copy, whose strides of planes and axes have these remainders.
const (
	cacheWayLanes                 = 4096 / lanesBytes
	minPaddedPlaneSize            = 512
	planeRemainder, axisRemainder = 5, 48
)

// NewGaugeSweeper takes the gauge-invariant bonds along each axis in turn, the first axis of size fastest, and at most
// 2^25 sites.
//
// link[n] is the probability of flipping a bond, n of whose four staples are -1, out of its favored value: +1 for n up
// to 2, and -1 above. matter[n] is that of flipping the six bonds of a site, n of which are -1. In all other cases
// the flip is certain.
func NewGaugeSweeper(bonds []Lanes, size [3]int, link [5]float64, matter [3]float64, groupSize int) *GaugeSweeper {
	var l [5]Probability
	for i, p := range link {
		l[i] = NewProbability(p)
	}
	m0, m1, m2 := NewProbability(matter[0]), NewProbability(matter[1]), NewProbability(matter[2])
	s := &GaugeSweeper{
		sites: make([]gaugeSite, size[0]*size[1]*size[2]),
		// With these differences, the kernels select a probability by one AND and one XOR for each.
		link:   NewMaskSource(groupSize, l[0], l[0]^l[1], l[1]^l[2], l[2]^l[3], l[3]^l[4]),
		matter: NewMaskSource(groupSize, m0, m0^m1, m0^m2),
	}
	s.bonds = bonds[:3*len(s.sites)]
	s.planeSize = size[0] * size[1]
	s.setLayout(size, s.planeSize%cacheWayLanes == 0 && s.planeSize >= minPaddedPlaneSize)
	return s
}

// setLayout sets padded, planeStride and the offsets of sites.
func (s *GaugeSweeper) setLayout(size [3]int, isPadded bool) {
	s.padded, s.planeStride = s.bonds, s.planeSize
	if isPadded {
		s.planeStride += planeRemainder
		axisStride := size[2] * s.planeStride
		axisStride += (axisRemainder - axisStride) & (cacheWayLanes - 1)
		s.padded = make([]Lanes, 3*axisStride)
	}
	strides := [3]int{1, size[0], s.planeStride}
	for index := range s.sites {
		positions := [3]int{index % size[0], index / size[0] % size[1], index / s.planeSize}
		here := index + positions[2]*(s.planeStride-s.planeSize)
		var up, down [3]int
		for d, stride := range strides {
			position := positions[d]
			up[d] = ((position+1)%size[d] - position) * stride
			down[d] = ((position+size[d]-1)%size[d] - position) * stride
		}
		site := &s.sites[index]
		site.here = uint32(here * lanesBytes)
		for d := range 3 {
			site.up[d], site.down[d] = uint32((here+up[d])*lanesBytes), uint32((here+down[d])*lanesBytes)
			for k := range 2 {
				site.diagonal[d][k] = uint32((here + up[d] + down[(d+1+k)%3]) * lanesBytes)
			}
		}
	}
}

// LoadBonds must precede Update whenever the caller's bonds have changed.
func (s *GaugeSweeper) LoadBonds() {
	s.visitPlanes(func(plane, padded []Lanes) { copy(padded, plane) })
}

// StoreBonds must follow Update before the caller's bonds are read.
func (s *GaugeSweeper) StoreBonds() {
	s.visitPlanes(func(plane, padded []Lanes) { copy(plane, padded) })
}

// visitPlanes pairs each plane of bonds with its copy in padded, if there is one.
func (s *GaugeSweeper) visitPlanes(visit func(plane, padded []Lanes)) {
	if len(s.padded) == len(s.bonds) {
		return
	}
	for axis := range 3 {
		for plane := range len(s.sites) / s.planeSize {
			visit(
				s.bonds[axis*len(s.sites)+plane*s.planeSize:][:s.planeSize],
				s.padded[axis*len(s.padded)/3+plane*s.planeStride:][:s.planeSize],
			)
		}
	}
}

// Update tries to flip the three bonds and the matter spin of count sites from first on.
func (s *GaugeSweeper) Update(first, count int, g *Generator) {
	for end := first + count; first < end; first += TileSize {
		tile := s.sites[first:min(first+TileSize, end)]
		for pass, source := range [...]*MaskSource{s.link, s.link, s.link, s.matter} {
			schedule := source.drawVariants(len(tile), g)
			active.gaugePass(s.padded, len(s.padded)/3, tile, source.variants, schedule, &byteExchanges, pass)
		}
	}
}

func gaugePassGo(
	bonds []Lanes, siteCount int, tile []gaugeSite, variants []Register, schedule []maskUse, exchanges *Register, pass int,
) {
	var masks [5]Register
	replicateGo(masks[:len(variants)-1-headDigits], variants, schedule, exchanges)
	getBond := func(axis int, offset uint32) *Lanes { return &bonds[axis%3*siteCount+int(offset/lanesBytes)] }
	for i := range tile {
		site := &tile[i]
		if pass == matterPass {
			var star [6]*Lanes
			for d := range 3 {
				star[d], star[3+d] = getBond(d, site.here), getBond(d, site.down[d])
			}
			flipMatter(star, &masks, i)
			continue
		}
		var staples [4][3]*Lanes
		for k := range 2 {
			e := (pass + 1 + k) % 3
			staples[2*k] = [3]*Lanes{getBond(e, site.here), getBond(e, site.up[pass]), getBond(pass, site.up[e])}
			staples[2*k+1] = [3]*Lanes{getBond(e, site.down[e]), getBond(pass, site.down[e]), getBond(e, site.diagonal[pass][k])}
		}
		flipLink(getBond(pass, site.here), &staples, &masks, i)
	}
}

func flipLink(link *Lanes, staples *[4][3]*Lanes, masks *[5]Register, site int) {
	for w, bit := range link {
		var s [4]uint64
		for k, staple := range staples {
			s[k] = staple[0][w] ^ staple[1][w] ^ staple[2][w]
		}
		any1, any2, both1, both2 := s[0]|s[1], s[2]|s[3], s[0]&s[1], s[2]&s[3]
		atLeast := [4]uint64{any1 | any2, any1&any2 | both1 | both2, any1 & any2 & (both1 | both2), both1 & both2}
		flip := masks[0][site][w]
		for n, holds := range atLeast {
			flip ^= holds & masks[n+1][site][w]
		}
		link[w] ^= flip | (bit ^ atLeast[2])
	}
}

func flipMatter(star [6]*Lanes, masks *[5]Register, site int) {
	for w := range len(Lanes{}) {
		low1, high1 := add3(star[0][w], star[1][w], star[2][w])
		low2, high2 := add3(star[3][w], star[4][w], star[5][w])
		atLeast2, atLeast3 := high1|high2|low1&low2, high1&high2|(high1|high2)&(low1|low2)
		flip := masks[0][site][w] ^ (low1^low2)&masks[1][site][w] ^ atLeast2&masks[2][site][w] | atLeast3
		for _, bond := range star {
			bond[w] ^= flip
		}
	}
}

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Offsets in simd.gaugeSite.
const (
	siteHere       = 0
	siteUp         = 4
	siteDown       = 16
	siteDiagonal   = 28
	gaugeSiteBytes = 52
	matterPass     = 3
)

// gaugeSite addresses the bonds around one site, and its masks.
type gaugeSite struct {
	isa
	planes         [3]reg.Register
	site, schedule reg.Register
}

func (x isa) gaugePass() {
	const signature = "(bonds []Lanes, siteCount int, tile []gaugeSite, variants []Register, schedule []maskUse, " +
		"exchanges *Register, pass int)"
	x.kernel("gaugePass", signature, func() {
		s := gaugeSite{x, [3]reg.Register{base("bonds"), GP64(), GP64()}, base("tile"), base("schedule")}
		planeBytes, end, done := pointer("siteCount"), endOf("schedule", 2), newLabel()
		SHLQ(U8(6), planeBytes)
		LEAQ(at(s.planes[0], planeBytes), s.planes[1])
		LEAQ(at(s.planes[1], planeBytes), s.planes[2])
		for pass := range matterPass + 1 {
			next := newLabel()
			CMPQ(pointer("pass"), I8(pass))
			JNE(LabelRef(next))
			loopUntil(s.schedule, end, func() {
				if pass == matterPass {
					s.flipMatter()
				} else {
					s.flipLink(pass)
				}
				ADDQ(I8(gaugeSiteBytes), s.site)
				ADDQ(I8(maskUseBytes), s.schedule)
			})
			JMP(LabelRef(done))
			Label(next)
		}
		Label(done)
	})
}

func (s gaugeSite) loadOffset(field, index int) reg.Register {
	offset := GP64()
	MOVL(Mem{Base: s.site, Disp: field + 4*index}, offset.As32())
	return offset
}

// prepareMasks returns a function that loads one part of one of the site's masks.
func (s gaugeSite) prepareMasks() func(index, offset int) vector {
	element, exchange := s.loadMaskUse(s.schedule)
	return func(index, offset int) vector {
		return apply(VPSHUFB, s.load(Mem{Base: element, Disp: index*registerBytes + offset}), exchange)
	}
}

// countStaples returns, for n from 1 to 4, the lanes in which at least n of four bits are set.
func (x isa) countStaples(s [4]vector) [4]vector {
	if x.wide() {
		low, high := x.add3(s[0], s[1], s[2])
		count := func(f truth) vector { return x.logic(f, low, high, s[3]) }
		return [4]vector{count(a | b | c), count(b | a&c), count(b & (a | c)), count(a & b & c)}
	}
	any1, any2 := x.combine(VORPS, s[0], s[1]), x.combine(VORPS, s[2], s[3])
	both1, both2 := x.combine(VANDPS, s[0], s[1]), x.combine(VANDPS, s[2], s[3])
	each, pair := x.combine(VANDPS, any1, any2), x.combine(VORPS, both1, both2)
	return [4]vector{
		apply(VORPS, any1, any2), x.combine(VORPS, each, pair), apply(VANDPS, each, pair), apply(VANDPS, both1, both2),
	}
}

func (s gaugeSite) flipLink(d int) {
	loadMask := s.prepareMasks()
	here, up, along := s.loadOffset(siteHere, 0), s.loadOffset(siteUp, d), s.planes[d]
	var staples [][3]Mem
	for k := range 2 {
		e := (d + 1 + k) % 3
		across, down := s.planes[e], s.loadOffset(siteDown, e)
		staples = append(staples,
			[3]Mem{at(across, here), at(across, up), at(along, s.loadOffset(siteUp, e))},
			[3]Mem{at(across, down), at(across, s.loadOffset(siteDiagonal, 2*d+k)), at(along, down)})
	}
	s.eachPart(func(offset int) {
		var bits [4]vector
		for k, staple := range staples {
			bits[k] = s.load(staple[0].Offset(offset))
			if s.wide() {
				s.update(parity, bits[k], staple[1].Offset(offset), staple[2].Offset(offset))
			} else {
				apply(VXORPS, apply(VXORPS, bits[k], staple[1].Offset(offset)), staple[2].Offset(offset))
			}
		}
		atLeast, flip := s.countStaples(bits), loadMask(0, offset)
		for n, holds := range atLeast {
			s.update(a^b&c, flip, holds, loadMask(n+1, offset))
		}
		link := at(along, here).Offset(offset)
		bit := s.load(link)
		s.update(b^(a|(b^c)), flip, bit, atLeast[2])
		s.move(flip, link)
	})
}

func (s gaugeSite) flipMatter() {
	var star [6]Mem
	loadMask := s.prepareMasks()
	here := s.loadOffset(siteHere, 0)
	for d, plane := range s.planes {
		star[d], star[3+d] = at(plane, here), at(plane, s.loadOffset(siteDown, d))
	}
	s.eachPart(func(offset int) {
		var bonds [6]vector
		for k, bond := range star {
			bonds[k] = s.load(bond.Offset(offset))
		}
		low1, high1 := s.add3(bonds[0], bonds[1], bonds[2])
		low2, high2 := s.add3(bonds[3], bonds[4], bonds[5])
		anyHigh := s.combine(VORPS, high1, high2)
		atLeast3 := s.logic(a&(b|c), anyHigh, low1, low2)
		s.update(a|b&c, atLeast3, high1, high2)
		s.update(a|b&c, anyHigh, low1, low2)
		flip := apply(VXORPS, low1, low2)
		s.update(a&b^c, flip, loadMask(1, offset), loadMask(0, offset))
		s.update(a^b&c, flip, anyHigh, loadMask(2, offset))
		VORPS(atLeast3, flip, flip)
		for k, bond := range star {
			s.move(apply(VXORPS, bonds[k], flip), bond.Offset(offset))
		}
	})
}

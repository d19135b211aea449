package multispin

import (
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
)

// run is a range of consecutive sites whose images under a translation are consecutive too.
type run struct{ site, image, length int32 }

// listRuns splits the lattice into the runs of a translation.
func (b *Batch) listRuns(offset lattice.Vector) []run {
	if runs, ok := b.runs[offset]; ok {
		return runs
	}
	var runs []run
	for site, at := range b.Shape.Positions() {
		image := int32(b.Shape.Index(at.Plus(offset)))
		if last := len(runs) - 1; last >= 0 && runs[last].image+runs[last].length == image {
			runs[last].length++
		} else {
			runs = append(runs, run{int32(site), image, 1})
		}
	}
	b.runs[offset] = runs
	return runs
}

type shiftedKey struct {
	origins *int32
	count   int
	offset  lattice.Vector
}

// shiftOrigins returns the sites at an offset from each of origins.
func (b *Batch) shiftOrigins(origins []int32, offset lattice.Vector) []int32 {
	if offset == (lattice.Vector{}) {
		return origins
	}
	key := shiftedKey{&origins[0], len(origins), offset}
	sites, ok := b.shifted[key]
	if !ok {
		sites = make([]int32, len(origins))
		for i, origin := range origins {
			sites[i] = int32(b.Shape.Index(b.Shape.Position(int(origin)).Plus(offset)))
		}
		b.shifted[key] = sites
	}
	return sites
}

// combine sets dst to the product of x and y, or to their AND, for which dst must not overlap them.
func combine(dst, x, y []simd.Lanes, isIndicator bool) {
	if isIndicator {
		clear(dst)
		simd.Push(dst, x, y)
	} else {
		simd.Xor(dst, x, y)
	}
}

// multiplyShifted sets dst at each site to the combination of x there with a factor at its offset from there.
func (b *Batch) multiplyShifted(dst, x []simd.Lanes, factor lattice.Spin, isIndicator bool) {
	y := b.Field(factor.Field)
	for _, r := range b.listRuns(factor.At) {
		combine(dst[r.site:][:r.length], x[r.site:], y[r.image:], isIndicator)
	}
}

// SetProduct sets a field to a product of the signs of other fields.
func (b *Batch) SetProduct(field int, factors []lattice.Spin) {
	dst, product := b.Field(field), b.Field(factors[0].Field)
	if factors[0].At != (lattice.Vector{}) || len(factors) == 1 {
		clear(dst)
		product = dst
	} else {
		factors = factors[1:]
	}
	for _, factor := range factors {
		b.multiplyShifted(dst, product, factor, false)
		product = dst
	}
}

// multiplyEverywhere returns a product for every origin, indexed by the site of its first factor.
func (b *Batch) multiplyEverywhere(product Product) []simd.Lanes {
	first := product.Factors[0]
	values := b.Field(first.Field)
	for i, factor := range product.Factors[1:] {
		buffer := 0
		if product.IsIndicator {
			buffer = i % 2
		}
		dst := b.Scratches(buffer + 1)[buffer]
		b.multiplyShifted(dst, values, lattice.Spin{Field: factor.Field, At: factor.At.Minus(first.At)}, product.IsIndicator)
		values = dst
	}
	return values
}

// multiplyAt returns a product at each of origins.
func (b *Batch) multiplyAt(product Product, origins []int32) []simd.Lanes {
	buffers, count := b.Scratches(3), len(origins)
	values, next, spare := buffers[0][:count], buffers[1][:count], buffers[2][:count]
	for i, factor := range product.Factors {
		simd.Gather(next, b.Field(factor.Field), b.shiftOrigins(origins, factor.At))
		if i == 0 {
			values, next = next, values
			continue
		}
		combine(spare, values, next, product.IsIndicator)
		values, spare = spare, values
	}
	return values
}

var consecutive = func() (at [4096]int32) {
	for i := range at {
		at[i] = int32(i)
	}
	return at
}()

// sumBits is SumProduct for fields of signs.
func (b *Batch) sumBits(sum *simd.Floats, product Product, origins []int32) {
	// A bit is (1 - sign)/2.
	scale, shift := float32(1), float32(0)
	if product.IsIndicator {
		scale, shift = -0.5, 0.5
	}
	var values []simd.Lanes
	switch first := product.Factors[0]; {
	case origins == nil:
		values = b.multiplyEverywhere(product)
	case len(origins) == 0:
		clear(sum[:])
	case len(product.Factors) == 1 || 3*len(origins) >= b.sites:
		// Multiplying whole rows is faster than gathering a third of the sites.
		b.adder.Sum(sum, b.multiplyEverywhere(product), b.shiftOrigins(origins, first.At), scale, shift*float32(len(origins)))
	default:
		values = b.multiplyAt(product, origins)
	}
	for first := 0; first < len(values); first += len(consecutive) {
		count := min(len(consecutive), len(values)-first)
		if first == 0 {
			b.adder.Sum(sum, values, consecutive[:count], scale, shift*float32(count))
			continue
		}
		b.adder.Sum(&b.part, values[first:], consecutive[:count], scale, shift*float32(count))
		simd.AddScaled(sum[:], b.part[:], 1)
	}
}

// sumReals is SumProduct for real fields. It adds chunks of 64 sites in float32, and the chunks in float64.
func (b *Batch) sumReals(sum *simd.Floats, factors []lattice.Spin, origins []int32) {
	const chunkSize = 64
	if origins == nil {
		origins = b.Sites(lattice.Whole)
	}
	var total Values
	sites := make([][]int32, len(factors))
	for i := 0; i < len(factors) && len(origins) > 0; i++ {
		sites[i] = b.shiftOrigins(origins, factors[i].At)
	}
	getFactor := func(i, origin int) []float32 { return b.Reals[factors[i].Field*b.sites+int(sites[i][origin])][:] }
	for first := 0; first < len(origins); first += chunkSize {
		clear(b.part[:])
		for origin := first; origin < min(first+chunkSize, len(origins)); origin++ {
			if len(factors) == 1 {
				simd.AddScaled(b.part[:], getFactor(0, origin), 1)
				continue
			}
			partial := getFactor(0, origin)
			for i := 1; i < len(factors)-1; i++ {
				partial = slices.Clone(partial)
				for lane, value := range getFactor(i, origin) {
					partial[lane] *= value
				}
			}
			simd.AddProduct(b.part[:], partial, getFactor(len(factors)-1, origin))
		}
		if len(origins) <= chunkSize {
			*sum = b.part
			return
		}
		for lane, part := range &b.part {
			total[lane] += float64(part)
		}
	}
	for lane, value := range &total {
		sum[lane] = float32(value)
	}
}

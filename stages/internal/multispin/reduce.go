package multispin

import (
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
)

// Product is a product of fields at offsets from an origin. Offsets wrap around the lattice.
type Product struct {
	// Factors has at least one element.
	Factors []lattice.Spin
	// IsIndicator selects the AND of the fields' bits, which is 1 or 0, in place of the product of their signs or
	// real values.
	IsIndicator bool
}

// Reducer measures configurations that are held elsewhere, such as on a GPU.
type Reducer interface {
	// SumProduct has the contract of Batch.SumProduct. It must not retain product.Factors.
	SumProduct(sum *simd.Floats, product Product, origins []int32)
}

// SumProduct sets each lane of sum to the sum of product over the sites in origins, or over all sites if origins is
// nil. Every other reduction calls it. Implementations cache by the address of origins, so a caller must reuse its
// lists and never modify them. Sums of signs and bits are exact up to 2^24 sites.
func (b *Batch) SumProduct(sum *simd.Floats, product Product, origins []int32) {
	switch {
	case b.Reducer != nil:
		b.Reducer.SumProduct(sum, product, origins)
	case b.Reals != nil:
		b.sumReals(sum, product.Factors, origins)
	default:
		b.sumBits(sum, product, origins)
	}
}

// addMean adds weight times the mean of product over origins to each lane of mean. For nil origins it takes every
// translation that crosses no open boundary.
func (b *Batch) addMean(mean *Values, product Product, origins []int32, weight float64) {
	if origins == nil {
		origins = b.ListOrigins(lattice.Whole, product.Factors)
	}
	b.SumProduct(&b.sum, product, origins)
	scale := weight / float64(b.CountOrigins(origins))
	for lane, sum := range &b.sum {
		mean[lane] += float64(scale * float64(sum))
	}
}

// FieldSum returns each lane's sum of a field over the listed sites, in a buffer that the next reduction reuses.
func (b *Batch) FieldSum(field int, sites []int32) *simd.Floats {
	b.factor[0] = lattice.Spin{Field: field}
	b.SumProduct(&b.sum, Product{Factors: b.factor[:]}, sites)
	return &b.sum
}

// FieldMean returns each lane's mean of a field.
func (b *Batch) FieldMean(field int) Values { return b.Product([]lattice.Spin{{Field: field}}) }

// Product returns each lane's mean, over all translations, of a product of signs or real values.
func (b *Batch) Product(spins []lattice.Spin) (mean Values) {
	b.addMean(&mean, Product{Factors: spins}, nil, 1)
	return mean
}

// MeanCorrelation returns each lane's mean product of a field's spins a distance apart, averaged over the axes.
func (b *Batch) MeanCorrelation(field, distance int) (mean Values) {
	for axis := range b.Shape {
		pair := []lattice.Spin{{Field: field}, {Field: field, At: lattice.Unit(axis).Times(distance)}}
		b.addMean(&mean, Product{Factors: pair}, nil, 1/float64(len(b.Shape)))
	}
	return mean
}

// MeanLineProduct returns each lane's mean, over the lines parallel to an axis, of the product of a field along the
// line: the Polyakov loop of a gauge field.
func (b *Batch) MeanLineProduct(field, axis int) (mean Values) {
	if b.layers[axis] == nil {
		b.layers[axis] = b.Shape.Layer(axis, 0)
	}
	line := make([]lattice.Spin, b.Shape[axis])
	for position := range line {
		line[position] = lattice.Spin{Field: field, At: lattice.Unit(axis).Times(position)}
	}
	b.addMean(&mean, Product{Factors: line}, b.layers[axis], 1)
	return mean
}

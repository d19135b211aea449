package couplings

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/inference"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stats"
)

const (
	// maxSpins bounds the first snapshots, which are all that is used.
	maxSpins   = 1 << 25
	iterations = 60
	// maxPartners bounds the couplings of one site, and significance is the errors that each must reach.
	maxPartners, significance = 8, 4
	pairsFile                 = "pairs.json"
)

// sparse chooses the coupled pairs by an L1 penalty, and then fits those without one, which would shrink them.
type sparse struct {
	Corpus artifacts.Digest `json:"corpus"`
	L1     float64          `json:"l1"`
}

type pair struct {
	Sites    [2]int         `json:"sites"`
	Coupling stats.Replicas `json:"coupling"`
}

// data has a column for each snapshot.
type data struct {
	spins  simd.Matrix
	chains []int32
	corpus.Grouping
}

func load(r artifacts.Reader, digest artifacts.Digest) (d data, _ error) {
	m, err := corpus.Open(r, digest)
	if err != nil {
		return d, err
	}
	shard, err := corpus.ReadRows(r, m.Digests(), 0, maxSpins/m.Size.Volume())
	if err != nil {
		return d, err
	}
	d = data{simd.NewMatrix(m.Size.Volume(), len(shard.Spins)), shard.Chain, m.Grouping}
	for n, snapshot := range shard.Spins {
		for site := range d.spins.Rows {
			d.spins.Row(site)[n] = 1 - 2*float32(corpus.GetBit(snapshot, site))
		}
	}
	return d, nil
}

// lasso takes proximal gradient steps with momentum (Beck and Teboulle 2009), with a row of couplings for each site.
func (d data) lasso(c *runner.Context, penalty float32) (simd.Matrix, error) {
	sites, n := d.spins.Rows, float32(d.spins.Cols)
	couplings, ahead, pull, fields := simd.NewMatrix(sites, sites), simd.NewMatrix(sites, sites), simd.NewMatrix(sites, sites), simd.NewMatrix(sites, d.spins.Cols)
	// The correlations bound the curvature.
	simd.Multiply(pull, d.spins, d.spins, simd.TransposeB)
	var curvature float32
	for i := range sites {
		var sum float32
		for _, x := range pull.Row(i) {
			sum += max(x, -x) / n
		}
		curvature = max(curvature, sum)
	}
	for k := range iterations {
		if err := c.Err(); err != nil {
			return couplings, err
		}
		simd.Multiply(fields, ahead, d.spins, 0)
		for i := range sites {
			row := fields.Row(i) // becomes the spin less tanh of its field
			simd.Affine(row, row, 2, 0)
			simd.Logistic(row, row)
			simd.Affine(row, row, -2, 1)
			simd.AddScaled(row, d.spins.Row(i), 1)
		}
		simd.Multiply(pull, fields, d.spins, simd.TransposeB)
		for i := range sites {
			pull.Row(i)[i] = 0
			for j, old := range couplings.Row(i) {
				x := ahead.Row(i)[j] + pull.Row(i)[j]/(n*curvature)
				x -= min(max(x, -penalty/curvature), penalty/curvature)
				couplings.Row(i)[j], ahead.Row(i)[j] = x, x+(x-old)*float32(k)/float32(k+3)
			}
		}
	}
	return couplings, nil
}

// fit gives a site's couplings to its partners.
func (d data) fit(site int, partners []int) []stats.Replicas {
	bins, patterns := stats.NewBins(corpus.BinCount, 1<<len(partners)), make([][]float64, 1<<len(partners))
	for k := range len(patterns) * len(partners) {
		patterns[k/len(partners)] = append(patterns[k/len(partners)], float64(1-k/len(partners)>>(k%len(partners))&1*2))
	}
	for n, spin := range d.spins.Row(site) {
		pattern := 0
		for k, other := range partners {
			pattern |= int(math.Float32bits(spin*d.spins.Row(other)[n])>>31) << k
		}
		bins.Count(d.GetBin(d.chains[n]), 1)[pattern]++
	}
	return bins.Jackknife(func(shares []float64) []float64 { return inference.Couplings(patterns, shares) })
}

// refit returns the pairs that both of their sites list, and whose couplings stand out.
func (d data) refit(partners [][]int) (pairs []pair) {
	fits := make([][]stats.Replicas, len(partners))
	for i, own := range partners {
		if len(own) > 0 {
			fits[i] = d.fit(i, own)
		}
		for k, j := range own {
			if back := slices.Index(partners[j], i); j < i && back >= 0 {
				coupling := stats.Average([]stats.Replicas{fits[i][k], fits[j][back]})
				if e := coupling.Estimate(); math.Abs(e.Value) > significance*e.Error {
					pairs = append(pairs, pair{[2]int{j, i}, coupling})
				}
			}
		}
	}
	return pairs
}

// Compute implements runner.Unit.
func (u *sparse) Compute(c *runner.Context) (runner.Contents, error) {
	d, err := load(c, u.Corpus)
	if err != nil {
		return nil, err
	}
	rough, err := d.lasso(c, float32(cmp.Or(u.L1, 5/math.Sqrt(float64(d.spins.Cols)))))
	if err != nil {
		return nil, err
	}
	partners := make([][]int, rough.Rows)
	for i := range partners {
		row := rough.Row(i)
		for j, x := range row {
			if x != 0 {
				partners[i] = append(partners[i], j)
			}
		}
		slices.SortFunc(partners[i], func(a, b int) int { return cmp.Compare(row[b]*row[b], row[a]*row[a]) })
		partners[i] = partners[i][:min(len(partners[i]), maxPartners)]
	}
	chosen := make([][]int, len(partners))
	for _, p := range d.refit(partners) {
		chosen[p.Sites[0]], chosen[p.Sites[1]] = append(chosen[p.Sites[0]], p.Sites[1]), append(chosen[p.Sites[1]], p.Sites[0])
	}
	text, err := json.Marshal(d.refit(chosen))
	return runner.Contents{pairsFile: text}, err
}

func (p *Params) runAll(c *runner.Context, digest artifacts.Digest) (runner.Result, error) {
	var pairs []pair
	_, err := c.DoAndRead(&sparse{digest, p.L1}, pairsFile, &pairs)
	return runner.Result{Tables: pairTables(p.corpus().Size, pairs)}, err
}

func pairTables(size lattice.Shape, pairs []pair) map[string]*artifacts.Table {
	distance := func(a, b int) float64 {
		var square int
		for axis, side := range size {
			steps := lattice.Shape{side}.Distance(lattice.Vector{size.Position(a)[axis]}, lattice.Vector{size.Position(b)[axis]})
			square += steps * steps
		}
		return math.Sqrt(float64(square))
	}
	each, apart, possible := artifacts.NewTable("site", "other", "distance", "value", "error"), map[float64][]stats.Replicas{1: nil}, map[float64]int{}
	for _, p := range pairs {
		e, r := p.Coupling.Estimate(), distance(p.Sites[0], p.Sites[1])
		each.Add(p.Sites[0], p.Sites[1], r, e.Value, e.Error)
		apart[r] = append(apart[r], p.Coupling)
	}
	for site := range size.Volume() {
		possible[distance(0, site)] += size.Volume()
	}
	table := artifacts.NewTable("distance", "coupled_pairs", "all_pairs", "value", "error")
	for _, r := range slices.Sorted(maps.Keys(apart)) {
		e := stats.Replicas(nil).Estimate()
		if apart[r] != nil {
			e = stats.Average(apart[r]).Estimate()
		}
		table.Add(r, len(apart[r]), possible[r]/2, e.Value, e.Error)
	}
	return map[string]*artifacts.Table{runner.MainTable: table, "pairs": each}
}

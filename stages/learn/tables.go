package learn

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stats"
)

const onlyNoise = "cannot be told from noise"

// strength is the squared correlation. A negative correlation on held-out chains means none.
func (f finding) strength() stats.Estimate {
	rho, sigma := max(f.Correlation.Value, 0), f.Correlation.Error
	return stats.Estimate{Value: rho * rho, Error: sigma * math.Sqrt(4*rho*rho+2*sigma*sigma)}
}

// operatorTable has a row for each finding. Only those that were found get a name.
func operatorTable(findings []finding, dim int, information func(k int) stats.Estimate) *artifacts.Table {
	table := artifacts.NewTable("operator", "information", "error", "strength", "strength_error",
		"sector", "internal", "wavevector", "spin", "degeneracy", "multiplet", "note")
	found := 0
	for k, f := range findings {
		i, s := information(k), f.strength()
		if !f.found() {
			table.Add(nil, i.Value, i.Error, s.Value, s.Error, nil, nil, nil, nil, nil, nil, onlyNoise)
			continue
		}
		var wavevector, spin any
		if f.Space != "" {
			wavevector = f.Wavevector.Format(dim)
		}
		if f.Spin >= 0 {
			spin = f.Spin
		}
		table.Add(operator.Name(found), i.Value, i.Error, s.Value, s.Error,
			f.Sector, f.Internal, wavevector, spin, f.Degeneracy, operator.Name(f.Multiplet))
		found++
	}
	return table
}

func tower(findings []finding, dim int) *artifacts.Table {
	return operatorTable(findings, dim, func(k int) stats.Estimate {
		s := findings[k].strength()
		return stats.Estimate{Value: -math.Log1p(-s.Value) / 2, Error: s.Error / (2 * (1 - s.Value))}
	})
}

// reported is a bit's information. The bound can fall below zero, and the information cannot.
func (t training) reported() stats.Estimate {
	i := t.Information[corpus.Report]
	return stats.Estimate{Value: max(i.Value, 0), Error: i.Error}
}

// groupedBits shares each bit's information among the operators that it is about.
func groupedBits(trainings []training, findings []finding, dim int) (operators, bits *artifacts.Table) {
	distinct := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return !f.found() })
	if len(distinct) == 0 {
		distinct = findings[:1]
	}
	information, members := make([]stats.Estimate, len(distinct)), make([][]string, len(distinct))
	bits = artifacts.NewTable("bit", "step", "information", "error", "gamma", "operator", "share", "pairs", "note")
	feature := 0
	for _, t := range trainings {
		gained := t.reported()
		if !t.kept {
			bits.Add(nil, t.step, gained.Value, gained.Error, t.Gamma, nil, nil, t.Pairs, "dropped: the step is saturated")
			continue
		}
		shares := make([]float64, len(distinct))
		for k, f := range distinct {
			shares[k] = f.Shares[feature] + 1e-12
		}
		for k, share := range shares {
			part := share / floats.Sum(shares)
			information[k] = stats.Estimate{Value: information[k].Value + part*gained.Value, Error: math.Hypot(information[k].Error, part*gained.Error)}
		}
		feature++
		if main := floats.MaxIdx(shares); distinct[main].found() && shares[main] > 1e-6 {
			members[main] = append(members[main], strconv.Itoa(feature))
			bits.Add(feature, t.step, gained.Value, gained.Error, t.Gamma, operator.Name(main), shares[main], t.Pairs)
		} else {
			bits.Add(feature, t.step, gained.Value, gained.Error, t.Gamma, nil, nil, t.Pairs, onlyNoise)
		}
	}
	operators = operatorTable(distinct, dim, func(k int) stats.Estimate { return information[k] })
	operators.AddColumn("bits", func(k int) any { return strings.Join(members[k], " ") })
	return operators, bits
}

func (p *Params) curves(trainings []training) *artifacts.Table {
	var own []float64
	table := artifacts.NewTable("network", "pairs", "held_out", "error", "best_so_far")
	for i, t := range trainings {
		for _, r := range t.Curve {
			table.Add(i+1, r.Pairs, r.HeldOut.Value, r.HeldOut.Error, strconv.FormatBool(r.Kept))
			own = append(own, r.Training)
		}
	}
	if p.ScoreTraining {
		table.AddColumn("training", func(row int) any { return own[row] })
	}
	return table
}

// filters reads each weight of a linear operator off the change that one flipped spin makes.
func filters(learned *operator.Learned) *artifacts.Table {
	table, block := artifacts.NewTable("operator", "field", "x", "y", "z", "weight"), learned.Spins()
	e := operator.NewSet(learned.Model, learned.Block, nil, learned).Evaluator()
	spins, at := multispin.NewArray(len(block.Spins), learned.Model.Alphabet().Real()), make([]int32, len(block.Spins))
	for i := range at {
		at[i] = int32(i)
	}
	const unflipped = simd.Width - 1
	values, weights := simd.NewMatrix(e.Len(), simd.Width), make([][]float64, e.Len())
	for first := 0; first < len(at) && e.Len() > 0; first += unflipped {
		spins.Clear()
		flipped := min(unflipped, len(at)-first)
		for lane := range flipped {
			spins.Lower(first+lane, lane)
		}
		e.Compute(values, spins, at)
		for k := range weights {
			for _, value := range values.Row(k)[:flipped] {
				weights[k] = append(weights[k], float64(values.Row(k)[unflipped]-value)/2)
			}
		}
	}
	for k, name := range learned.Names {
		for i, spin := range block.Spins {
			table.Add(name, block.Fields[spin.Field].Name(), spin.At[0], spin.At[1], spin.At[2], weights[k][i])
		}
	}
	if len(block.Shape) > 3 {
		table.AddColumn(lattice.AxisName(3), func(row int) any { return block.Spins[row%len(block.Spins)].At[3] })
	}
	return table
}

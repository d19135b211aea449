package importing

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"blockspin/artifacts"
	"blockspin/stages/internal/model"
)

const maxStates = 32

// histogram counts the values of samples. It stops adding bins once it has more than maxStates.
type histogram struct {
	bins      []bin
	total     int
	low, high float32
}

type bin struct {
	value         float32
	count         int
	firstPosition string
}

func newNonFiniteError(s *sample, index int) error {
	return fmt.Errorf("%s is not a finite number", s.locate(index))
}

func (h *histogram) addSample(s *sample) error {
	if h.total == 0 {
		h.low, h.high = s.values[0], s.values[0]
	}
	h.total += len(s.values)
nextValue:
	for index, x := range s.values {
		for k := 0; k < len(h.bins) && len(h.bins) <= maxStates; k++ {
			if h.bins[k].value == x {
				h.bins[k].count++
				continue nextValue
			}
		}
		if x-x != 0 {
			return newNonFiniteError(s, index)
		}
		h.low, h.high = min(h.low, x), max(h.high, x)
		if len(h.bins) <= maxStates {
			h.bins = append(h.bins, bin{x, 1, s.locate(index)})
		}
	}
	return nil
}

// listValues returns the values in ascending order, except any that equals excluded.
func (h *histogram) listValues(excluded ...float32) (values []float32) {
	for _, b := range h.bins {
		if !slices.Contains(excluded, b.value) {
			values = append(values, b.value)
		}
	}
	slices.Sort(values)
	return values
}

func (h *histogram) findRarest() bin {
	return slices.MinFunc(h.bins, func(a, b bin) int { return cmp.Compare(a.count, b.count) })
}

// findOutside returns the index of a bin whose value is not among states, or -1.
func (h *histogram) findOutside(states []float32) int {
	return slices.IndexFunc(h.bins, func(b bin) bool { return !slices.Contains(states, b.value) })
}

func (h *histogram) newOutlierError(b bin, advice string) error {
	return fmt.Errorf("%s is %v, and other spins are %v; %s", b.firstPosition, b.value, h.listValues(b.value), advice)
}

// isDiscrete ignores the rarest value, so that one outlier does not make the spins continuous.
func (h *histogram) isDiscrete() bool {
	values := h.listValues()
	if len(values) > 2 {
		values = h.listValues(h.findRarest().value)
	}
	return len(h.bins) <= maxStates && len(h.bins) < max(h.total/2, 3) && areMultiples(values, 0.5)
}

// inferStates returns the first conventional set of states that has all values. stateCount is zero if it is unknown.
func (h *histogram) inferStates(stateCount int) ([]float32, error) {
	if len(h.bins) > maxStates {
		return nil, fmt.Errorf("the spins have more than %d values, such as %v at %s; set spins, "+
			"or packed if they are bytes", maxStates, h.bins[maxStates].value, h.bins[maxStates].firstPosition)
	}
	n, rarest := cmp.Or(stateCount, max(len(h.bins), 2)), h.findRarest()
	if stateCount == 0 && n > 2 && (50*n*rarest.count < h.total || rarest.count == 1 && h.total > 4*n) {
		return nil, h.newOutlierError(rarest, "if so rare a value is a state, list them all in states")
	}
	conventions := [][]float32{{-1, 1}, nil, nil, nil, {0, 255}}
	for k := float32(0); k < float32(n); k++ {
		conventions[1], conventions[2] = append(conventions[1], k), append(conventions[2], k+1)
		conventions[3] = append(conventions[3], k-float32(n-1)/2)
	}
	for _, states := range conventions {
		if len(states) == n && h.findOutside(states) < 0 {
			return states, nil
		}
	}
	return nil, h.newOutlierError(rarest,
		fmt.Sprintf("that is no convention for %d states, so list them in states, or set spins or packed", n))
}

// coding says what the values in the files stand for.
type coding struct {
	Alphabet model.Alphabet `json:"alphabet"`
	// Values holds the file's value for each state. Turn is that of a full circle, for angles.
	Values []float32 `json:"values"`
	Turn   float64   `json:"turn"`
}

func (c coding) String() string {
	switch states := c.Alphabet.States; {
	case c.Turn != 0:
		return fmt.Sprintf("angles, %.4g to a turn", c.Turn)
	case c.Alphabet.Real():
		return fmt.Sprintf("%d real", c.Alphabet.Spins)
	case c.Alphabet.Potts:
		return "Potts states " + artifacts.Join(c.Values, ", ")
	case c.Alphabet.Signs() && float64(c.Values[0]) != slices.Min(states):
		return fmt.Sprintf("%v and %v as %v and %v", c.Values[0], c.Values[1], slices.Min(states), slices.Max(states))
	}
	return "values " + artifacts.Join(c.Values, ", ")
}

func (in *inspector) selectCoding(h *histogram) (coding, error) {
	spins, fieldCount, hasModel := in.Spins, in.Plan.FieldCount, in.Model != nil
	isRealModel := hasModel && in.Model.Alphabet().Real()
	if spins == "" && (in.States != nil || hasModel && !isRealModel || !hasModel && h.isDiscrete()) {
		spins = "states"
	}
	if in.States != nil && spins != "states" || hasModel && spins != "" && isRealModel == (spins == "states") {
		return coding{}, newFieldError("spins", "%s contradicts states or model", spins)
	}
	low, high := float64(h.low), float64(h.high)
	scale := max(high, -low)
	// Ordered angles cover only part of the circle. Values that fill a range of 1 or 2 may be turns or units of pi.
	isRound := func(x float64) bool { return math.Abs(x-math.Round(2*x)/2) < 0.01 }
	mayBeRadians := hasModel && scale < 2*math.Pi+1e-3 && (high-low > 2.01 || !isRound(low) || !isRound(high))
	coversCircle := high-low > 5 && high-low < 2*math.Pi+1e-3 && high < 2*math.Pi+1e-3 && low > -math.Pi-1e-3
	switch {
	case spins == "states":
		return in.selectStates(h)
	case spins != "":
	case fieldCount > 1 && (hasModel || scale <= 1.001 || in.Plan.BlockLength > 0):
		spins = "vectors"
	case fieldCount == 1 && (coversCircle || mayBeRadians):
		spins = "angles"
	default:
		return coding{}, fmt.Errorf("the spins range from %v to %v; set spins to angles, degrees, turns or vectors, "+
			"or packed if they are bytes of eight", h.low, h.high)
	}
	if turn := map[string]float64{"angles": 2 * math.Pi, "degrees": 360, "turns": 1}[spins]; turn != 0 {
		return coding{Alphabet: model.Alphabet{Spins: 2 * fieldCount, Scale: 1}, Turn: turn}, nil
	}
	if scale <= 1.001 && scale > 0.5 || hasModel || scale == 0 {
		scale = 1
	}
	return coding{Alphabet: model.Alphabet{Spins: fieldCount, Scale: scale}}, nil
}

func sortStates(states []float64) (sorted []float32) {
	for _, state := range states {
		sorted = append(sorted, float32(state))
	}
	slices.Sort(sorted)
	return slices.Compact(sorted)
}

// selectStates maps the file's values to the states in ascending order.
func (in *inspector) selectStates(h *histogram) (_ coding, err error) {
	var expected model.Alphabet
	if in.Model != nil {
		expected = in.Model.Alphabet()
	}
	values, modelValues := sortStates(in.States), sortStates(expected.States)
	if in.States == nil && !expected.Potts && h.findOutside(modelValues) < 0 {
		values = modelValues
	} else if in.States == nil {
		if values, err = h.inferStates(len(modelValues)); err != nil {
			return coding{}, err
		}
	}
	if len(values) < 2 || len(values) > maxStates || modelValues != nil && len(values) != len(modelValues) {
		return coding{}, newFieldError("states", "lists %d distinct values, and needs from 2 to %d, as many as the "+
			"model has", len(values), maxStates)
	}
	if index := h.findOutside(values); index >= 0 {
		return coding{}, h.newOutlierError(h.bins[index], fmt.Sprintf("the states are %v", values))
	}
	c := coding{Values: slices.Clone(values)}
	c.Alphabet = model.Alphabet{Spins: in.Plan.FieldCount, Potts: len(values) > 2 && values[0] >= 0}
	for index, value := range values {
		state := float64(value)
		switch {
		case modelValues != nil && len(values) > 2:
			c.Values[index] = values[slices.Index(modelValues, float32(expected.States[index]))]
		case len(values) == 2:
			state = float64(2*index - 1)
		case c.Alphabet.Potts:
			state = float64(index)
		}
		c.Alphabet.States = append(c.Alphabet.States, state)
	}
	if modelValues != nil {
		c.Alphabet.States, c.Alphabet.Potts = expected.States, expected.Potts
	}
	return c, nil
}

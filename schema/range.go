package schema

import (
	"math/big"
	"slices"
)

// isRange tells {from: 0.4, to: 0.5, count: 3} from a reference, which has from too.
func isRange(n *node) bool {
	return n.shape == mapping && n.child("from") != nil &&
		(n.child("to") != nil || n.child("count") != nil || n.child("step") != nil)
}

// expandRanges returns the fields of a stage with each range among the values of its each replaced by its numbers.
func (f *errorList) expandRanges(stage *node, path string) *node {
	each := stage.child("each")
	if each == nil || each.shape != mapping {
		return stage
	}
	expanded := *each
	expanded.items = slices.Clone(each.items)
	for i, key := range each.keys {
		if !slices.ContainsFunc(each.items[i].asList(), isRange) {
			continue
		}
		values := &node{Position: each.items[i].Position, shape: sequence}
		for _, item := range each.items[i].asList() {
			switch {
			case !isRange(item):
				values.items = append(values.items, item)
			case len(values.items) <= maxInstances:
				values.items = append(values.items, f.listRange(item, join(path, "each."+key.text))...)
			}
		}
		expanded.items[i] = values
	}
	return stage.with([]string{"each"}, each.Position, &expanded)
}

// listRange returns the numbers of a range, which includes both ends. They are computed in exact decimals, so each is
// the number that typing it would give. After an error it returns only from.
func (f *errorList) listRange(n *node, path string) []*node {
	errorCount := len(f.list)
	f.checkKeys(n, path, "from", "to", "count", "step")
	from, to := f.readRational(n, "from", path), f.readRational(n, "to", path)
	count, step := f.readRational(n, "count", path), f.readRational(n, "step", path)
	if len(f.list) == errorCount && (to == nil || (count == nil) == (step == nil)) {
		f.add(n, path, "a range has from, to, and either count or step, as in {from: 0.40, to: 0.48, count: 9}")
	}
	if len(f.list) > errorCount {
		return []*node{n.child("from")}
	}
	span, one := new(big.Rat).Sub(to, from), big.NewRat(1, 1)
	if step != nil && step.Sign() != 0 {
		count = new(big.Rat).Quo(span, step)
		count.Abs(count).Add(count, one)
	}
	switch {
	case span.Sign() == 0:
		f.add(n, path, "from and to are equal; write the single value")
	case step != nil && (step.Sign() == 0 || !count.IsInt() || step.Sign() < 0 && span.Sign() > 0):
		f.add(n.child("step"), path, "steps of %s do not lead from %s to %s exactly",
			n.child("step").text, n.child("from").text, n.child("to").text)
	case !count.IsInt() || count.Cmp(one) <= 0 || count.Cmp(big.NewRat(maxInstances, 1)) > 0:
		f.add(n, path, "a range has a whole number of values from 2 to %d, not %s", maxInstances, count.RatString())
	}
	if len(f.list) > errorCount {
		return []*node{n.child("from")}
	}
	values := make([]*node, count.Num().Int64())
	for i := range values {
		exact := big.NewRat(int64(i), int64(len(values)-1))
		value, _ := exact.Mul(exact, span).Add(exact, from).Float64()
		values[i] = &node{Position: n.Position, shape: scalar, text: Text(value)}
	}
	return values
}

// readRational returns the decimal number under a key exactly, or nil if it is absent or invalid.
func (f *errorList) readRational(parent *node, key, path string) *big.Rat {
	n := parent.child(key)
	if n == nil {
		return nil
	}
	value, err := parseNumber(n.text)
	if n.shape != scalar {
		f.add(n, join(path, key), "must be a plain number")
		return nil
	} else if err != nil {
		f.add(n, join(path, key), "%v", err)
		return nil
	}
	exact, _ := new(big.Rat).SetString(Text(value)) // the shortest decimal that reads as value
	return exact
}

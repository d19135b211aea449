package symmetry

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"blockspin/stages/internal/lattice"
)

// pointElement is an element of the space group that maps a block to itself, with its action on the block.
type pointElement struct {
	Element
	action Action
}

// Stabilizer is the part of a Group that maps a block to itself, as actions on the block's spins.
type Stabilizer struct {
	group *Group
	spins []lattice.Spin
	// point has one element for each matrix, the identity first.
	point []pointElement
	// internal holds the generators of the internal group that act on the block, and named the named symmetries.
	internal []pointElement
	named    map[string]Action
}

// FindStabilizer returns the symmetries that map spins to themselves and preserve each of shapes. With a lattice's size
// as the last shape, it leaves out the periodic flips that do not fit.
func (g *Group) FindStabilizer(spins []lattice.Spin, shapes ...lattice.Shape) *Stabilizer {
	s := &Stabilizer{group: g, spins: spins, point: g.findPointElements(spins, shapes...), named: map[string]Action{}}
	indices := newSpinIndex(spins)
	for _, element := range g.Internal {
		fits := element.Period == nil || len(shapes) == 0 ||
			slices.EqualFunc(shapes[len(shapes)-1], element.Period, func(side, period int) bool { return side%period == 0 })
		if action, found := indices.restrict(element, spins); found && fits {
			s.internal = append(s.internal, pointElement{element, action})
		}
	}
	for _, symmetry := range g.Named {
		if action, found := indices.restrict(symmetry.Element, spins); found {
			s.named[symmetry.Name] = action
		}
	}
	return s
}

// findPointElements returns a group of elements with distinct matrices that map spins to themselves.
func (g *Group) findPointElements(spins []lattice.Spin, shapes ...lattice.Shape) []pointElement {
	identity := pointElement{g.Space[0], newIdentity(len(spins))}
	if len(spins) == 0 {
		return []pointElement{identity}
	}
	var candidates, generators []pointElement
	indices, first := newSpinIndex(spins), slices.MinFunc(spins, lattice.CompareSpins)
	for _, element := range g.Space {
		if slices.ContainsFunc(shapes, func(shape lattice.Shape) bool { return !preservesShape(element.Matrix, shape) }) {
			continue
		}
		images := make([]lattice.Spin, len(spins))
		for i, spin := range spins {
			images[i], _ = element.Apply(spin)
		}
		offset := first.At.Minus(slices.MinFunc(images, lattice.CompareSpins).At)
		element = element.translate(offset)
		if action, found := indices.restrict(element, spins); found && g.cellTranslations.Has(offset) {
			candidates = append(candidates, pointElement{element, action})
		}
	}
	// Where several elements share a matrix, only some choices among them form a group.
	point := []pointElement{identity}
	for _, candidate := range candidates {
		if slices.ContainsFunc(point, func(other pointElement) bool { return other.Matrix == candidate.Matrix }) {
			continue
		}
		if larger := generatePointGroup(identity, append(slices.Clip(generators), candidate)); larger != nil {
			point, generators = larger, append(generators, candidate)
		}
	}
	return point
}

// generatePointGroup returns nil if two products of generators have the same matrix and different actions.
func generatePointGroup(identity pointElement, generators []pointElement) []pointElement {
	group, indices := []pointElement{identity}, map[lattice.Matrix]int{identity.Matrix: 0}
	for i := 0; i < len(group); i++ {
		for _, generator := range generators {
			product := pointElement{group[i].compose(generator.Element), group[i].action.Then(generator.action)}
			if index, found := indices[product.Matrix]; !found {
				indices[product.Matrix] = len(group)
				group = append(group, product)
			} else if !group[index].action.isEqual(product.action) {
				return nil
			}
		}
	}
	return group
}

// compose returns the element that applies e and then other. Neither may have a Period.
func (e Element) compose(other Element) Element {
	product := Element{Matrix: multiplyMatrices(e.Matrix, other.Matrix)}
	for field, spin := range other.Images {
		image, negate := e.Apply(spin)
		product.Images, product.Negate = append(product.Images, image), append(product.Negate, negate != other.Negate[field])
	}
	return product
}

// SelectSubgroup returns the stabilizer with only those elements of the point group that isKept accepts.
func (s *Stabilizer) SelectSubgroup(isKept func(Element) bool) *Stabilizer {
	subgroup := *s
	subgroup.point = slices.DeleteFunc(
		slices.Clone(s.point),
		func(element pointElement) bool { return !isKept(element.Element) },
	)
	return &subgroup
}

// ListMatrices returns the block's point group, the identity first.
func (s *Stabilizer) ListMatrices() []lattice.Matrix {
	matrices := make([]lattice.Matrix, len(s.point))
	for i, element := range s.point {
		matrices[i] = element.Matrix
	}
	return matrices
}

// ListPointActions returns the action of each of ListMatrices.
func (s *Stabilizer) ListPointActions() []Action { return listActions(s.point) }

func listActions(elements []pointElement) (actions []Action) {
	for _, element := range elements {
		actions = append(actions, element.action)
	}
	return actions
}

// LatticeGroupNames lists the subgroups of the point group that GenerateGroup accepts. The first is all of it.
var LatticeGroupNames = []string{"cubic", "rotations", "reflections", "inversion"}

// isInLatticeGroup reports whether a matrix belongs to the subgroup with one of LatticeGroupNames.
func (g *Group) isInLatticeGroup(matrix lattice.Matrix, name string) bool {
	cartesian := g.toCartesian(matrix)
	switch name {
	case "rotations":
		return mat.Det(cartesian) > 0
	case "reflections":
		return traceDiagonalTensors(cartesian) > float64(g.Dim())-0.01
	case "inversion":
		return cartesian.Trace() < 0.01-float64(g.Dim())
	}
	return name == "cubic"
}

// MaxGroupOrder is the largest order of a group that GenerateGroup lists in full.
const MaxGroupOrder = 4096

// ListGroupNames returns the names that GenerateGroup accepts.
func (s *Stabilizer) ListGroupNames() []string {
	names := slices.Clone(LatticeGroupNames)
	for _, symmetry := range s.group.Named {
		names = append(names, symmetry.Name)
	}
	return names
}

// GenerateGroup returns the distinct actions that the named symmetries generate, the identity first. It returns more
// than MaxGroupOrder, and not all, if the group is larger than that.
func (s *Stabilizer) GenerateGroup(names ...string) []Action {
	var generators []Action
	for _, name := range names {
		name = strings.ToLower(name)
		if action, found := s.named[name]; found {
			generators = append(generators, action)
		}
		for _, element := range s.point {
			if s.group.isInLatticeGroup(element.Matrix, name) {
				generators = append(generators, element.action)
			}
		}
	}
	group, _ := generateGroup(s.point[0].action, generators, MaxGroupOrder)
	return group
}

// GenerateFullGroup returns the distinct actions of the point group and the internal group together, the identity
// first. It leaves out the internal generators with which there would be more than maxOrder.
func (s *Stabilizer) GenerateFullGroup(maxOrder int) []Action {
	generators := listActions(s.point)
	group, _ := generateGroup(generators[0], generators, MaxGroupOrder)
	for _, element := range s.internal {
		larger, isComplete := generateGroup(group[0], append(slices.Clip(generators), element.action), maxOrder)
		if isComplete {
			group, generators = larger, append(generators, element.action)
		}
	}
	return group
}

// ListMirrors returns involutions whose parities distinguish the members of a multiplet: the named ones, the other
// uniform generators of the internal group, and then reflections that commute, those along Cartesian axes first.
func (s *Stabilizer) ListMirrors() (mirrors []Action) {
	add := func(action Action) {
		if action.Then(action).isEqual(s.point[0].action) && !slices.ContainsFunc(mirrors, action.isEqual) {
			mirrors = append(mirrors, action)
		}
	}
	for _, symmetry := range s.group.Named {
		if action, found := s.named[symmetry.Name]; found {
			add(action)
		}
	}
	for _, element := range s.internal {
		if element.Period == nil {
			add(element.action)
		}
	}
	var reflections []lattice.Matrix
	for _, name := range []string{"reflections", "cubic"} {
		for _, element := range s.point {
			cartesian := s.group.toCartesian(element.Matrix)
			isReflection := mat.Det(cartesian) < 0 && math.Abs(cartesian.Trace()-float64(s.group.Dim()-2)) < 0.01
			isConflicting := func(other lattice.Matrix) bool {
				return multiplyMatrices(other, element.Matrix) != multiplyMatrices(element.Matrix, other)
			}
			if isReflection && s.group.isInLatticeGroup(element.Matrix, name) &&
				!slices.ContainsFunc(reflections, isConflicting) {
				reflections = append(reflections, element.Matrix)
				add(element.action)
			}
		}
	}
	return mirrors
}

// ListInternalGenerators returns actions that connect all members of each internal multiplet. For O(N) they include a
// rotation that is no signed permutation.
func (s *Stabilizer) ListInternalGenerators() (actions []Action) {
	for _, element := range s.internal {
		powers, _ := generateGroup(s.point[0].action, []Action{element.action}, MaxGroupOrder)
		actions = append(actions, powers[1:]...)
	}
	if s.group.Components > 1 {
		rotation := newIdentity(len(s.spins))
		rotation.Angle, rotation.SiteCount = math.Pi/4, len(s.spins)/s.group.Components
		actions = append(actions, rotation)
	}
	return actions
}

// FindInternalCharge returns the internal group with its representations. found is false if the group is trivial, or
// has more than maxInternalOrder elements.
func (s *Stabilizer) FindInternalCharge() (charge Charge, found bool) {
	if s.group.Components == 2 {
		return newCircleCharge(len(s.spins)), true
	}
	actions, isComplete := generateGroup(s.point[0].action, listActions(s.internal), maxInternalOrder)
	if !isComplete || len(actions) == 1 {
		return charge, false
	}
	irreps := findIrreps(NewMultiplicationTable(actions))
	if count := s.group.Components; count > 0 {
		matrices, siteCount := make([]*mat.Dense, len(actions)), len(s.spins)/count
		for i, action := range actions {
			matrices[i] = mat.NewDense(count, count, nil)
			for component := range count {
				matrices[i].Set(component, action.From[component*siteCount]/siteCount, getSign(action.Negate[component*siteCount]))
			}
		}
		nameIrreps(irreps, componentSpaces, matrices)
	} else if slices.ContainsFunc(s.internal, func(element pointElement) bool { return element.Period != nil }) {
		irreps = s.mergeTranslatedIrreps(irreps, actions)
	}
	nameByDimension(irreps)
	return Charge{InternalName, actions, mergeByName(irreps)}, true
}

// mergeTranslatedIrreps unites the representations of a group with periodic flips that translations exchange. Those
// are not trivial, and agree on the elements that act alike on every cell.
func (s *Stabilizer) mergeTranslatedIrreps(irreps []Irrep, actions []Action) []Irrep {
	var uniform []Action
	for _, element := range s.internal {
		if element.Period == nil {
			uniform = append(uniform, element.action)
		}
	}
	uniform, _ = generateGroup(actions[0], uniform, maxInternalOrder)
	var characters [][]float64
	merged := irreps[:1:1]
	for _, irrep := range irreps[1:] {
		var character []float64
		for _, action := range uniform {
			character = append(character, irrep.Weights[slices.IndexFunc(actions, action.isEqual)])
		}
		i := slices.IndexFunc(characters, func(other []float64) bool { return floats.EqualApprox(other, character, 1e-9) })
		if i < 0 {
			characters, merged = append(characters, character), append(merged, irrep)
			continue
		}
		merged[1+i].Dimension += irrep.Dimension
		floats.Add(merged[1+i].Weights, irrep.Weights)
	}
	return merged
}

func getSign(isNegative bool) float64 {
	if isNegative {
		return -1
	}
	return 1
}

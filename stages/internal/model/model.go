// Package model holds the models that a spec can name, each of which builds a Hamiltonian, and applies a Hamiltonian
// to batches and blocks.
package model

import (
	"encoding/json"
	"fmt"
	"reflect"

	"blockspin/stages/internal/hamiltonian"
)

// Model is a parameter struct that builds a Hamiltonian. Everything else is derived from that.
type Model interface {
	// BuildHamiltonian states the model as data. Spec.Hamiltonian memoizes it.
	BuildHamiltonian() *hamiltonian.Hamiltonian
	// Couplings returns Beta times the Coupling of each term, without building them. Reweighting calls it often.
	Couplings() []float64
}

// Alphabet is the state space of a unit cell.
type Alphabet = hamiltonian.Space

// reportFunc receives the path and the description of each validation error.
type reportFunc = func(field, format string, args ...any)

// Spec is the model field of a stage.
type Spec struct{ Model }

// Variants lists the models by name.
func (*Spec) Variants() map[string]any {
	return map[string]any{
		"ashkin-teller":    &AshkinTeller{},
		"blume-capel":      &BlumeCapel{},
		"custom":           &Custom{},
		"dimers":           &Dimers{},
		"heisenberg":       &Vector{N: 3, named: 3},
		"ising":            &Ising{},
		"ising-higgs":      &IsingHiggs{},
		"o-n":              &Vector{},
		"potts":            &Potts{},
		"transverse-ising": &TransverseIsing{},
		"xy":               &Vector{N: 2, named: 2},
	}
}

// Select is called by the spec loader.
func (s *Spec) Select(variant any) { s.Model = variant.(Model) }

// Name is the model's name in specs.
func (s Spec) Name() string {
	if m, ok := s.Model.(interface{ name() string }); ok {
		return m.name()
	}
	for name, variant := range s.Variants() {
		if reflect.TypeOf(variant) == reflect.TypeOf(s.Model) {
			return name
		}
	}
	return ""
}

// String is the model as JSON.
func (s Spec) String() string {
	text, _ := s.MarshalJSON() // parameters are finite numbers
	return string(text)
}

// MarshalJSON writes the name and then the parameters.
func (s Spec) MarshalJSON() ([]byte, error) {
	fields, err := json.Marshal(s.Model)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, `{"name":%q,%s`, s.Name(), fields[1:]), nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *Spec) UnmarshalJSON(text []byte) error {
	var header struct{ Name string }
	if err := json.Unmarshal(text, &header); err != nil {
		return err
	}
	variants := s.Variants()
	variants[importedName] = &Imported{}
	variant, ok := variants[header.Name]
	if !ok {
		return fmt.Errorf("unknown model %q", header.Name)
	}
	s.Select(variant)
	return json.Unmarshal(text, variant)
}

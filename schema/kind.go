package schema

import "reflect"

// Metadata is what later stages can know of a stage's output before it runs. Its Go type is the output's type: an
// Input[M] accepts exactly the kinds whose metadata has the type M.
type Metadata interface {
	// DescribeOutput names the type in messages and in the reference, as in "a corpus". It is called on zero values.
	DescribeOutput() string
}

// TableOutput is the metadata of a kind whose output is only tables.
type TableOutput struct{}

// DescribeOutput implements Metadata.
func (TableOutput) DescribeOutput() string { return "a table" }

// FilesOutput is the metadata of a kind whose output is files of which nothing is known before it runs.
type FilesOutput struct{}

// DescribeOutput implements Metadata.
func (FilesOutput) DescribeOutput() string { return "files" }

// MetadataOf returns the metadata of an instance that was taken from an Input[M].
func MetadataOf[M Metadata](instance *Instance) M { return instance.Metadata.(M) }

// Kind is what the loader must know of a kind of stage. NewKind creates one.
type Kind struct {
	Name, Doc string
	// Params is the type of the parameter struct, and Output that of the metadata.
	Params, Output reflect.Type

	validate func(params any, report Report) Metadata
	// split is nil unless the kind's input files determine its instances.
	split func(params any, directory string, report Report) []part
}

// Part is one of the instances into which a stage's input files split it.
type Part[P any, M Metadata] struct {
	Axes     Axes
	Params   *P
	Metadata M
}

// part is a Part of any kind.
type part struct {
	axes     Axes
	params   any
	metadata Metadata
}

// NewKind describes a kind with the parameter struct P and the metadata M. Either function may be nil.
//
// validate checks the parameters against the metadata of their inputs, and may fill in defaults that depend on those.
// split inspects the files that the parameters name, relative to directory, and returns one Part for each instance.
func NewKind[P any, M Metadata](
	name, doc string, validate func(*P, Report) M, split func(params *P, directory string, report Report) []Part[P, M],
) Kind {
	kind := Kind{Name: name, Doc: doc, Params: reflect.TypeFor[P](), Output: reflect.TypeFor[M]()}
	kind.validate = func(params any, report Report) Metadata {
		if validate == nil {
			return *new(M)
		}
		return validate(params.(*P), report)
	}
	if split != nil {
		kind.split = func(params any, directory string, report Report) (parts []part) {
			for _, typed := range split(params.(*P), directory, report) {
				parts = append(parts, part{typed.Axes, typed.Params, typed.Metadata})
			}
			return parts
		}
	}
	return kind
}

// Produces reports whether the kind's metadata has the type M.
func (k Kind) Produces[M Metadata]() bool { return k.Output == reflect.TypeFor[M]() }

// describeOutput names a metadata type. It returns "" for the interface Metadata, which stands for any output.
func describeOutput(t reflect.Type) string {
	if metadata, ok := reflect.TypeAssert[Metadata](reflect.Zero(t)); ok {
		return metadata.DescribeOutput()
	}
	return ""
}

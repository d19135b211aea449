package learn

import (
	"fmt"
	"testing"

	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/sample"
)

// withTrainer hands over the trainer of a learn stage's first network, on a corpus of the model.
func withTrainer(t testing.TB, jobs int, corpusFields, learnFields string, use func(*trainer, *dataLoader)) {
	bench := stagetest.New(t, sample.Kind, Kind)
	bench.Jobs = jobs
	text := "stages: {c: {kind: sample, " + corpusFields + "}}"
	spec, err := bench.Load(text, "stages.l={kind: learn, from: c, "+learnFields+"}")
	if err != nil {
		t.Fatal(err)
	}
	p := spec.Stages[1].Instances[0].Params.(*Params)
	bench.Inside(text, "c", func(c *runner.Context, from *schema.Instance) {
		s := p.newSetup(c.InputDigest(from, corpus.FileName))
		var tr *trainer
		if p.Method != noisyBits {
			tr, err = (&spectral{s, p.Training, p.Operators, p.Sector}).newTrainer(c)
		} else {
			u := &bit{s, p.Training, p.Estimator, p.Schedule[0].Bit, nil}
			for range p.Schedule[0].Bits - 1 {
				files, _ := c.Do(u)
				u.Background = append(u.Background, frozenBit{files["operators.safetensors"], false})
			}
			tr, _, err = u.newTrainer(c)
		}
		if err != nil {
			t.Error(err)
			return
		}
		use(tr, tr.newLoader(corpus.Train, 1<<30))
	})
}

// The first two are the networks, losses and batches of the baseline torch_train.py.
func BenchmarkTraining(b *testing.B) {
	const (
		ising = "model: {name: ising, beta: 0.44}, size: 32, snapshots: 4096"
		gauge = "model: {name: ising-higgs, tanh_k: 0.6367}, size: 8, snapshots: 4096"
	)
	for _, job := range [][3]string{
		{"small", ising, "block: 8, buffer: 5, thickness: 4, batch: 500, encoder: {architecture: linear}, critic: {architecture: dense}, estimator: {bound: infonce}"},
		{"faces", gauge, "block: 2, buffer: 2, batch: 8000, encoder: {width_factor: 8}, critic: {architecture: faces}, estimator: {bound: infonce, bits_width: 64, embedding: 256}"},
		{"summed", gauge, "block: 2, buffer: 3"},
		{"spectral", gauge, "block: 2, buffer: 3, method: spectral"},
	} {
		for jobs := 1; jobs <= 2; jobs++ {
			b.Run(fmt.Sprintf("%s/jobs=%d", job[0], jobs), func(b *testing.B) {
				withTrainer(b, jobs, job[1], job[2], func(t *trainer, f *dataLoader) {
					_ = t.step(f, 1e-3, 0) // allocates the tapes
					for b.Loop() {
						if err := t.step(f, 1e-3, 0); err != nil {
							b.Error(err)
						}
					}
					b.ReportMetric(float64(b.N*t.Batch)/b.Elapsed().Seconds(), "pairs/s")
				})
			})
		}
	}
}

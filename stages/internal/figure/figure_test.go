package figure

import (
	"flag"
	"image/color"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/plot/vg"
	"pgregory.net/rapid"
)

// sheet is a surface that remembers where things went.
type sheet struct {
	points []vg.Point
	fills  map[color.RGBA][]vg.Point
	labels map[string]vg.Point
}

func drawn(p Picture) *sheet {
	s := &sheet{fills: map[color.RGBA][]vg.Point{}, labels: map[string]vg.Point{}}
	Figure{Picture: p}.paint(s)
	return s
}

func corners(path vg.Path) (points []vg.Point) {
	for _, part := range path {
		if part.Type != vg.CloseComp {
			points = append(points, part.Pos)
		}
	}
	return points
}

func (s *sheet) fillPath(with color.RGBA, path vg.Path) {
	s.fills[with], s.points = append(s.fills[with], corners(path)...), append(s.points, corners(path)...)
}

func (s *sheet) strokePath(_ line, path vg.Path) { s.points = append(s.points, corners(path)...) }

func (s *sheet) writeRuns(with lettering, at vg.Point, runs []run) {
	width := widthOf(runs, with.size)
	s.points = append(s.points, at.Add(with.offset(-with.x*width, 0)), at.Add(with.offset((1-with.x)*width, capHeight*with.size)))
	s.labels[runs[0].text] = at.Add(with.offset(0, with.y*capHeight*with.size))
}

func centreOf(points []vg.Point) (centre vg.Point) {
	for _, p := range points {
		centre = centre.Add(p.Scale(1 / vg.Length(len(points))))
	}
	return centre
}

func TestAPointLiesAtTheTicksOfItsValues(t *testing.T) {
	s := drawn(Chart{Y: Axis{Log: true}, Series: []Series{
		{Points: []Point{{X: 0.44, Y: 10}}}, {Colour: 1, Points: []Point{{X: 0.41, Y: 0.2}, {X: 0.455, Y: 700}}},
	}})
	got, want := centreOf(s.fills[palette[0]]), vg.Point{X: s.labels["0.44"].X, Y: s.labels["10"].Y}
	if miss := got.Sub(want); !(miss.Dot(miss) < 1e-6) {
		t.Errorf("the point is at %v, and its ticks at %v", got, want)
	}
}

func TestAnyChartStaysOnItsPageWithDistinctTicks(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // a number
	}
	rapid.Check(t, func(t *rapid.T) {
		scale, centre := math.Pow10(rapid.IntRange(-9, 9).Draw(t, "scale")), rapid.SampledFrom([]float64{0, 1, -300, 1e4}).Draw(t, "centre")
		number := rapid.Map(rapid.IntRange(-101, 100), func(n int) float64 {
			if n < -100 {
				return math.NaN()
			}
			return scale * (centre + float64(n)/100)
		})
		chart := Chart{X: Axis{Label: "x", Log: rapid.Bool().Draw(t, "log")}, Y: Axis{Label: "y", Log: rapid.Bool().Draw(t, "log")}}
		for i := range rapid.IntRange(1, 9).Draw(t, "series") {
			s := Series{Label: "series", Colour: i, Form: Form(rapid.IntRange(0, int(Upright)).Draw(t, "form"))}
			for range rapid.IntRange(1, 3).Draw(t, "points") {
				s.Points = append(s.Points, Point{number.Draw(t, "x"), number.Draw(t, "y"), number.Draw(t, "error") - scale*centre})
			}
			chart.Series = append(chart.Series, s)
		}
		if len(chart.Data().Rows) == 0 {
			t.Skip()
		}
		width, height := chart.size()
		for _, p := range drawn(chart).points {
			if !(p.X >= 0 && p.X <= width && p.Y >= 0 && p.Y <= height) {
				t.Fatalf("%v is off the page", p)
			}
		}
		f := chart.frame(chart.shown())
		for _, r := range []ruler{f.x, f.y} {
			var labels []string
			for _, tick := range r.ticks {
				if tick.label != "" {
					labels = append(labels, tick.label)
				}
			}
			if len(labels) < 2 || len(slices.Compact(slices.Clone(labels))) < len(labels) {
				t.Fatalf("from %g to %g the ticks are %q", r.low, r.high, labels)
			}
		}
	})
}

func TestDataIsWhatIsDrawn(t *testing.T) {
	chart := Chart{X: Axis{Names: []string{"A", "S"}}, Y: Axis{Log: true}, Series: []Series{
		{Label: Italic("L") + " = 4", Points: []Point{{0, -1, 0.1}, {1, 2, 0.5}}},
		{Name: "limit", Form: Across, Points: []Point{{Y: 3, Error: math.NaN()}}},
	}}
	if got := string(chart.Data().CSV()); got != "series,x,y,error\nL = 4,S,2,0.5\nlimit,,3,\n" {
		t.Errorf("got\n%s", got)
	}
}

func TestSlicesShowPositiveInBlueWithUpAtTheTop(t *testing.T) {
	s := drawn(Slices{PerRow: 1, Panels: []Panel{{Spots: []Spot{{X: 0, Y: 1, Value: 1}, {X: 1, Y: 0, Value: -1}}}}})
	if positive, negative := centreOf(s.fills[blue]), centreOf(s.fills[red]); !(positive.X < negative.X && positive.Y > negative.Y) {
		t.Errorf("blue is at %v and red at %v", positive, negative)
	}
}

func TestOperatorNamesBecomeSymbolsAndWordsStay(t *testing.T) {
	for label, expected := range map[string]string{
		"sigma": "σ", "depsilon_y": "∂_yε", "dsigma_1_x": "∂_xσ_1", "O12 (dA)": "O_12 (∂A)", "epsilon''": "ε″",
		"d phi": "∂φ", "s2+t2 ×2": "s^(2)+t^(2) ×2", "current_x": "J_x", "current": "J",
		"the current of a test": "the current of a test", "dtau = 1": "dtau = 1", "j_sigma": "j_sigma", "philosophy": "philosophy",
	} {
		if actual := Plain(TypesetOperators(label)); actual != expected {
			t.Errorf("%q gives %q, expected %q", label, actual, expected)
		}
	}
}

func TestLegendNeverRepeatsAColor(t *testing.T) {
	for _, requested := range [][]int{{0, 7, 14, 0, Neutral, Neutral}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}} {
		var chart Chart
		for _, colorIndex := range requested {
			chart.Series = append(chart.Series, Series{Label: "data", Colour: colorIndex, Points: []Point{{X: 1, Y: 1}}},
				Series{Name: "fit", Form: Curve, Colour: colorIndex, Points: []Point{{X: 1, Y: 1}}})
		}
		series, colors := chart.shown(), map[color.RGBA]bool{}
		entries, _ := layOutLegend(series)
		for _, entry := range entries {
			colors[entry.colour()] = true
		}
		if len(colors) != len(entries) || len(entries) < min(len(requested), MostSeries) {
			t.Errorf("%v gives %d entries in %d colors", requested, len(entries), len(colors))
		}
		for pair := range slices.Chunk(series, 2) {
			if pair[0].colour() != pair[1].colour() {
				t.Errorf("with %v, a fit has another color than its data", requested)
			}
		}
	}
}

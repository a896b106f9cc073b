package reporters

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The drawing area within a plot's 360 by 220 view box.
const (
	plotLeft, plotRight = 46.0, 350.0
	plotTop, plotBottom = 10.0, 182.0
)

// axis maps values onto one side of a plot.
type axis struct {
	Label    string
	min, max float64
	log      bool
	ticks    []tick
}

type tick struct {
	At    float64
	Label string
}

// linearAxis spans low to high, widened to ticks at round whole numbers.
func linearAxis(label string, low, high float64) axis {
	const intervals = 5
	rough := max((high-low)/intervals, 1)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			break
		}
	}
	first, last := math.Floor(low/step), math.Ceil(high/step)
	last = max(last, first+1)
	a := axis{Label: label, min: first * step, max: last * step}
	for i := range int(last-first) + 1 {
		value := (first + float64(i)) * step
		a.ticks = append(a.ticks, tick{value, number(int(value))})
	}
	return a
}

// logAxis spans low to high, both positive, with a tick at each power of ten.
func logAxis(label string, low, high float64) axis {
	a := axis{Label: label, min: low, max: high, log: true}
	for power := math.Ceil(math.Log10(low) - 1e-9); power <= math.Log10(high); power++ {
		value := math.Pow10(int(power))
		a.ticks = append(a.ticks, tick{value, strconv.FormatFloat(value, 'f', -1, 64)})
	}
	return a
}

// place maps a value between two coordinates. Values beyond the axis lie on its ends.
func (a axis) place(value, from, to float64) float64 {
	value = min(max(value, a.min), a.max)
	share := (value - a.min) / (a.max - a.min)
	if a.log {
		share = math.Log(value/a.min) / math.Log(a.max/a.min)
	}
	return math.Round(10*(from+share*(to-from))) / 10
}

// plot is a chart that the page's "plot" template draws as inline SVG. Its
// methods take data values, and its exported fields hold coordinates.
type plot struct {
	Title, Caption string
	X, Y           axis
	// Margin is extra room on the left, for rows that have names.
	Margin int
	Bands  []band
	Levels []level
	Lines  []string
	Dots   []dot
}

type band struct {
	Top, Height float64
	Tone        tone
}

type level struct {
	At    float64
	Label string
	Tone  tone
}

type dot struct {
	X, Y   float64
	Tone   tone
	Hollow bool
	Tip    string
}

func (p *plot) x(value float64) float64 { return p.X.place(value, plotLeft, plotRight) }
func (p *plot) y(value float64) float64 { return p.Y.place(value, plotBottom, plotTop) }

// shade fills the plot between two values of y.
func (p *plot) shade(low, high float64, tone tone) {
	p.Bands = append(p.Bands, band{p.y(high), math.Round(10*(p.y(low)-p.y(high))) / 10, tone})
}

// rule draws a horizontal line. Its label goes in the legend, where no dot can cover it.
func (p *plot) rule(y float64, label string, tone tone) {
	p.Levels = append(p.Levels, level{p.y(y), label, tone})
}

// mark adds a dot, whose coordinates are given as data values.
func (p *plot) mark(d dot) {
	d.X, d.Y = p.x(d.X), p.y(d.Y)
	p.Dots = append(p.Dots, d)
}

// line joins points, each an x and a y.
func (p *plot) line(points [][2]float64) {
	coordinates := make([]string, len(points))
	for i, point := range points {
		coordinates[i] = fmt.Sprintf("%g,%g", p.x(point[0]), p.y(point[1]))
	}
	p.Lines = append(p.Lines, strings.Join(coordinates, " "))
}

func (p *plot) ViewBox() string {
	const width, height = 360, 220
	return fmt.Sprintf("%d 0 %d %d", -p.Margin, width+p.Margin, height)
}

func (p *plot) XTicks() []tick { return placed(p.X.ticks, p.x) }
func (p *plot) YTicks() []tick { return placed(p.Y.ticks, p.y) }

func placed(ticks []tick, place func(float64) float64) []tick {
	all := make([]tick, len(ticks))
	for i, t := range ticks {
		all[i] = tick{place(t.At), t.Label}
	}
	return all
}

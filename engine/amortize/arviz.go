package amortize

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/netcdf"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// mostArvizValues bounds the posterior in posterior.nc, which is built in memory, and its log likelihoods too.
const mostArvizValues = 20_000_000

func (j *Job) fitsArviz() bool {
	return len(j.Sets)*j.Settings.Samples*len(j.Model.Quantities) <= mostArvizValues
}

// inferenceData lays out the data sets that have been answered as ArviZ's InferenceData.
type inferenceData struct {
	*formula.Model
	sets  []formula.Data
	draws []Draws // of each set; a chain is a quarter of them
	// inChain is how many draws a chain has, and rows is the number of rows in the longest data set.
	inChain, rows int
	// isSingle leaves out the dimension of the data sets.
	isSingle bool
}

func (r Results) writeArviz(_ context.Context, w io.Writer, _ report.Selection) error {
	steps, err := drawsPart.All(r.Archive)
	if err != nil {
		return err
	}
	d := inferenceData{
		Model: r.Job.Model, draws: slices.Concat(steps...), inChain: r.Job.Settings.Samples / islands,
		isSingle: len(r.Job.Sets) == 1,
	}
	d.sets = r.Job.Sets[:len(d.draws)]
	for _, set := range d.sets {
		d.rows = max(d.rows, set.Rows, 1)
	}
	groups := []netcdf.Group{d.posterior(), d.observedData()}
	if constants := d.constantData(); constants.Variables != nil {
		groups = append(groups, constants)
	}
	if d.RowLogLikelihoods != nil && len(d.sets)*d.rows*r.Job.Settings.Samples <= mostArvizValues {
		groups = append(groups, d.logLikelihood())
	}
	_, err = w.Write(netcdf.WriteGroups(groups))
	return err
}

func counting(name string, n int) netcdf.Array {
	values := make([]int64, n)
	for i := range values {
		values[i] = int64(i)
	}
	return netcdf.Array{Name: name, Values: values}
}

// ownName keeps a model's name apart from those of the dimensions that every file has.
func ownName(name string) string {
	if slices.Contains([]string{"chain", "draw", "dataset", "row"}, name) {
		return name + "_"
	}
	return strings.ReplaceAll(name, "/", "_") // A column of a user's simulations may have any name.
}

// newGroup returns a group that has the data sets' coordinate after some other coordinates, and the names of them all.
func (d inferenceData) newGroup(name string, before ...netcdf.Array) (g netcdf.Group, dimensions []string) {
	g = netcdf.Group{Name: name, Coordinates: before}
	if !d.isSingle {
		var ids []string
		for _, set := range d.sets {
			ids = append(ids, set.ID)
		}
		g.Coordinates = append(g.Coordinates, netcdf.Array{Name: "dataset", Values: ids})
	}
	for _, c := range g.Coordinates {
		dimensions = append(dimensions, c.Name)
	}
	return g, slices.Clip(dimensions)
}

func (d inferenceData) newDrawnGroup(name string) (netcdf.Group, []string) {
	return d.newGroup(name, counting("chain", islands), counting("draw", d.inChain))
}

// byDraw returns up to width values for each chain, draw and set. NaN fills in for any that are lacking.
func (d inferenceData) byDraw(width int, of func(set int, draw []float64) []float64) []float64 {
	values := table.Gaps(islands * d.inChain * len(d.sets) * width)
	for i := range islands * d.inChain {
		for set, draws := range d.draws {
			if len(draws) > 0 {
				copy(values[(i*len(d.sets)+set)*width:], of(set, part(draws, i/d.inChain, islands)[i%d.inChain]))
			}
		}
	}
	return values
}

// indexName returns the name of the dimension of an index, which no variable may have too.
func (d inferenceData) indexName(columns []string) string {
	name := ownName(strings.Join(columns, "_"))
	for slices.ContainsFunc(d.Variables, func(v formula.Variable) bool { return ownName(v.Name) == name }) {
		name += "_index"
	}
	return name
}

func (d inferenceData) posterior() netcdf.Group {
	g, leading := d.newDrawnGroup("posterior")
	for _, v := range d.Variables {
		dimensions, width := leading, max(len(v.Labels), 1)
		if v.Columns != nil {
			index := netcdf.Array{Name: d.indexName(v.Columns), Values: v.Labels}
			dimensions = append(dimensions, index.Name)
			if !slices.ContainsFunc(g.Coordinates, func(c netcdf.Array) bool { return c.Name == index.Name }) {
				g.Coordinates = append(g.Coordinates, index)
			}
		}
		values := d.byDraw(width, func(_ int, draw []float64) []float64 { return draw[v.First:][:width] })
		g.Variables = append(g.Variables, netcdf.Array{Name: ownName(v.Name), Dimensions: dimensions, Values: values})
	}
	return g
}

// addColumns adds the values that the sets have of some columns, with a blank beyond a set's last row.
func addColumns[T any](
	d inferenceData, g *netcdf.Group, dimensions, names []string, blank T, cellsOf func(formula.Data) []T,
) {
	for k, name := range names {
		values := slices.Repeat([]T{blank}, len(d.sets)*d.rows)
		for i, set := range d.sets {
			for row := range set.Rows {
				values[i*d.rows+row] = cellsOf(set)[row*len(names)+k]
			}
		}
		if !slices.ContainsFunc(g.Variables, func(v netcdf.Array) bool { return v.Name == ownName(name) }) {
			g.Variables = append(g.Variables, netcdf.Array{Name: ownName(name), Dimensions: dimensions, Values: values})
		}
	}
}

func (d inferenceData) withRows(g netcdf.Group, dimensions []string) (netcdf.Group, []string) {
	g.Coordinates = append(g.Coordinates, counting("row", d.rows))
	return g, append(dimensions, "row")
}

func (d inferenceData) observedData() netcdf.Group {
	g, dimensions := d.withRows(d.newGroup("observed_data"))
	addColumns(d, &g, dimensions, d.Observed, math.NaN(), func(set formula.Data) []float64 { return set.Values })
	return g
}

func (d inferenceData) constantData() netcdf.Group {
	g, dimensions := d.withRows(d.newGroup("constant_data"))
	addColumns(d, &g, dimensions, d.Inputs, math.NaN(), func(set formula.Data) []float64 { return set.Inputs })
	addColumns(d, &g, dimensions, d.Indices, "", func(set formula.Data) []string { return set.Labels })
	return g
}

// logLikelihood returns a group of one variable, with all the observed columns of a row together.
func (d inferenceData) logLikelihood() netcdf.Group {
	g, dimensions := d.withRows(d.newDrawnGroup("log_likelihood"))
	values := d.byDraw(d.rows, func(set int, draw []float64) []float64 {
		return d.RowLogLikelihoods(draw, d.sets[set])
	})
	g.Variables = []netcdf.Array{{Name: ownName(strings.Join(d.Observed, "_")), Dimensions: dimensions, Values: values}}
	return g
}

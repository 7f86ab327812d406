package ingest

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/infer"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/netcdf"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
)

// Options answer what a file leaves open.
type Options = infer.Options

const day = table.Day

// reading is an upload as it has been read.
type reading struct {
	infer.Proposal
	*schema.Rows
}

// givenFor gathers what is known of the upload that comes after some parts.
func (config ReadConfig) givenFor(upload Upload, earlier []*Part) infer.Given {
	common := config.Options
	given := infer.Given{Texts: config.Texts, HasOwnDecimal: upload.Options.Decimal != ""}
	if len(earlier) == 0 {
		given.Options = upload.Options.Over(common)
		return given
	}
	common.Header = 0 // Appended rows seldom come under the same title.
	given.Options = upload.Options.Over(common)
	given.Earlier = earlier[len(earlier)-1].schema
	given.Known = knownIn(earlier, upload.Options.FirstRow)
	if earlier[0].isFormat2 && given.Options.Aggregate == nil { // It combined all its columns alike.
		given.Options.Aggregate = map[string]string{settings.All: given.Options.Duplicates}
	}
	return given
}

// sheetOptions bind a file to the layout of those before it.
func sheetOptions(given infer.Given) sheet.Options {
	options := given.Options.OfSheet()
	options.Words = given.Texts
	if earlier := given.Earlier; earlier != nil {
		options.Earlier = &sheet.Earlier{
			Names: earlier.Names(), Keys: given.Known.Keys, HasTime: earlier.Time.Columns != nil,
		}
		options.Path = cmp.Or(options.Path, earlier.Table.Path)
		options.Layout = cmp.Or(options.Layout, earlier.Table.Layout)
		options.Headings = earlier.Table.Headings
	}
	return options
}

func isNetCDF(file []byte) bool { return netcdf.IsClassic(file) || netcdf.IsHDF5(file) }

// findTable opens a file that has been unpacked. It returns the likeliest table even if that is in question.
func findTable(raw *sheet.Raw, options sheet.Options) (*sheet.Sheet, error) {
	if err := raw.Open(options); err != nil {
		return nil, err
	}
	return raw.Table(options)
}

// read infers a file's schema, and applies it.
func read(file []byte, given infer.Given) (r reading, err error) {
	options := sheetOptions(given)
	raw, err := sheet.Unpack(file, options)
	switch {
	case err != nil:
		return r, err
	case isNetCDF(raw.Content):
		return readNetCDF(raw.Content, given)
	case given.Earlier != nil && given.Earlier.IsNetCDF:
		return r, fault.Invalidf("the dataset was read from NetCDF, so further fields must be NetCDF too")
	}
	s, err := findTable(raw, options)
	if err != nil {
		return r, err
	}
	// Each stage leaves about as much garbage as the sheet takes, which the next can use once it has been collected.
	collect := func() {}
	if s.Rows()*len(s.Names) > 1<<21 {
		collect = runtime.GC
	}
	collect()
	if r.Proposal, err = infer.Schema(s, given); err != nil {
		return r, err
	}
	collect()
	r.Rows, err = schema.Apply(s, r.Schema, given.Known)
	collect()
	if err != nil || !r.Schema.Series.AreCells {
		return r, err
	}
	g := gridReader{r, given.Options}
	err = g.pivot()
	return g.reading, err
}

// knownIn describes some parts. Unless firstRow is 0, further rows with no time start there.
func knownIn(parts []*Part, firstRow int) schema.Known {
	known := schema.Known{Keys: keysOf(parts), NewSteps: max(firstRow-1, 0), Lateness: latenessIn(parts)}
	known.Steps = slices.Repeat([]int{known.NewSteps}, len(known.Keys))
	if firstRow > 0 || parts[0].schema.Time.Columns != nil {
		return known
	}
	for _, part := range parts {
		for row, series := range part.Series {
			known.Steps[series] = max(known.Steps[series], int(part.Times.Shown[part.timeOf[row]]/table.Second))
		}
	}
	return known
}

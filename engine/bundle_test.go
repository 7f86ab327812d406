package engine_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/parallel"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
)

// Each stands only in what no job below reads.
const secretWord, secretNumber = "confidential", "4711.0815"

func finish(t *testing.T, s engine.Settings, inputs kind.Inputs) (*engine.Job, *engine.Memory) {
	job, archive := Must(engine.NewJob(s, inputs, parallel.NewPool(2))), new(engine.Memory)
	for archive.Episode() < job.Episodes() {
		Check(archive.Advance(t.Context(), job, func(kind.Event) {}))
	}
	return job, archive
}

// expectSafeBundle runs a job on some uploads, looks for secrets in its bundle, and runs that again.
func expectSafeBundle(t *testing.T, values settings.Values, attachment kind.Attachment, files ...[]byte) {
	s := Must(engine.ParseSettings(values))
	var uploads []ingest.Upload
	for _, file := range files {
		uploads = append(uploads, ingest.Upload{File: file})
	}
	data := Must(s.ReadConfig(attachment).Read(uploads...))
	job, archive := finish(t, s, kind.Inputs{Table: data, Attachment: attachment})
	var file bytes.Buffer
	Check(Must(job.Files(archive).Find("bundle.zip")).Write(t.Context(), &file, report.Selection{}))

	members := Must(zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len())))
	for _, member := range members.File {
		content := string(Must(fs.ReadFile(members, member.Name)))
		if strings.Contains(content, secretWord) || strings.Contains(content, secretNumber) ||
			strings.HasPrefix(content, "PK") {
			t.Errorf("%s holds what the job did not read", member.Name)
		}
		if strings.Contains(content, "\n=") || strings.Contains(content, "\n\"=") {
			t.Errorf("%s holds a formula", member.Name)
		}
	}

	bundle := Must(engine.OpenBundle(file.Bytes()))
	again, results := finish(t, bundle.Settings, bundle.Inputs)
	if differing := Must(bundle.Differing(t.Context(), again, results)); differing != nil {
		t.Errorf("run again, it differs in %q", differing)
	}
	if again.Provenance() != job.Provenance() {
		t.Errorf("its provenance is %+v", again.Provenance())
	}
}

func lines(header string, rows int, line func(row int) string) []byte {
	file := []byte(header)
	for row := range rows {
		file = append(append(file, '\n'), line(row)...)
	}
	return file
}

func wave(row int) float64 { return 20 + 5*math.Sin(float64(row*row)) }

func workbookWithAHiddenSheet() []byte {
	book := excelize.NewFile()
	Must(book.NewSheet(secretWord))
	Check(book.SetSheetRow(secretWord, "A1", &[]any{secretWord, secretNumber}))
	Check(book.SetSheetVisible(secretWord, false))
	Check(book.SetSheetRow("Sheet1", "A1", &[]any{"date", "y"}))
	for row := range 70 {
		Check(book.SetSheetRow("Sheet1", fmt.Sprint("A", row+2), &[]any{Day(row), wave(row)}))
	}
	return Must(book.WriteToBuffer()).Bytes()
}

func TestABundleOfSeriesHoldsOnlyWhatWasReadAndReruns(t *testing.T) {
	t.Parallel()
	Slow(t)
	berlin := Must(time.LoadLocation("Europe/Berlin"))
	hour := func(row int) time.Time { return time.Date(2024, 3, 29, row, 0, 0, 0, time.UTC).In(berlin) }
	timed := func(label func(row int) string) []byte {
		return lines("time,y,"+secretWord, 70, func(row int) string {
			return fmt.Sprintf("%s,%v,%s", label(row), wave(row), secretNumber)
		})
	}
	panel := lines("date,shop,y,price,customer", 140, func(row int) string {
		shop := []string{"\"=1+1, \"\"north\"\"\"", "south"}[row%2]
		return fmt.Sprintf("%s,%s,%v,%d,%s%d", Day(row/2), shop, wave(row), row%5, secretWord, row)
	})
	for name, c := range map[string]struct {
		settings []string
		files    [][]byte
	}{
		"a workbook": {nil, [][]byte{workbookWithAHiddenSheet()}},
		"a panel":    {[]string{"past=price"}, [][]byte{panel}},
		"offsets":    {nil, [][]byte{timed(func(row int) string { return hour(row).Format(time.RFC3339) })}},
		"a named zone": {
			[]string{"timezone=Europe/Berlin"},
			[][]byte{timed(func(row int) string { return hour(row - 22).Format(time.DateTime) })},
		},
		"month ends": {nil, [][]byte{timed(func(row int) string {
			return time.Date(2000, time.Month(row), 0, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		})}},
		"a correction": {nil, [][]byte{
			lines("t,y", 70, func(row int) string {
				return fmt.Sprint(row, ",", map[bool]any{true: secretNumber, false: wave(row)}[row == 9])
			}),
			[]byte("t,y\n9,20\n"),
		}},
		"a grid":      {[]string{"targets=h", "model=unet", "hidden=2", "chain_length=2"}, [][]byte{Drift(0, 30)}},
		"a few cells": {[]string{`targets=["h[2,3]","h[1,2]"]`, "past=h[2,2]"}, [][]byte{Drift(0, 60)}},
	} {
		t.Run(name, func(t *testing.T) {
			expectSafeBundle(t, Quick(append([]string{"targets=y"}, c.settings...)...), kind.Attachment{}, c.files...)
		})
	}
}

func TestABundleKeepsAColumnOfYesAndNo(t *testing.T) {
	t.Parallel()
	// So few of one answer could as well be counts.
	file := lines("date,y", 30, func(row int) string { return Day(row) + "," + []string{"yes", "no"}[min(row%9, 1)] })
	expectSafeBundle(t, settings.Values{}, kind.Attachment{}, file)
}

func TestABundleKeepsColumnsOfTextInTheirRoles(t *testing.T) {
	t.Parallel()
	Slow(t)
	expectSafeBundle(t, ShopSettings("quantiles=[0.99]"), kind.Attachment{}, Shop(0, 70, 7))
}

func TestABundleKeepsTheVintagesOfItsCovariates(t *testing.T) {
	t.Parallel()
	file := lines("date,issued,y,rain,"+secretWord, 210, func(row int) string {
		if day := row / 3; row%3 > 0 {
			return fmt.Sprintf("%s,%s,,%v,%s", Day(day+row%3), Day(day), wave(row), secretNumber)
		}
		return fmt.Sprintf("%s,,%v,%v,", Day(row/3), wave(row), wave(row+1))
	})
	expectSafeBundle(t, Quick("targets=y", "known=rain", "issued=issued"), kind.Attachment{}, file)
}

func TestABundleOfDataSetsHoldsOnlyWhatWasReadAndReruns(t *testing.T) {
	t.Parallel()
	Slow(t)
	t.Run("long", func(t *testing.T) {
		file := lines("subject,t,y,"+secretWord, 6, func(row int) string {
			return fmt.Sprintf("s%d,%d,%v,%s", row/3, row%3+1, wave(row)/20, secretNumber)
		})
		expectSafeBundle(t, QuickInference(), kind.Attachment{}, file)
	})
	t.Run("wide", func(t *testing.T) {
		file := lines(",y1,y2,y3,note", 3, func(row int) string {
			return fmt.Sprintf("%d,0.5,1.%[1]d,,%s", row, secretWord)
		})
		expectSafeBundle(t, QuickInference(), kind.Attachment{}, file)
	})
	t.Run("own simulations", func(t *testing.T) {
		simulations := lines("a,y,seed,note", 300, func(row int) string {
			a := distuv.UnitNormal.Quantile((float64(row) + 0.5) / 300)
			return fmt.Sprintf("%v,%v,%s,%s", a, a+wave(row)/20, secretNumber, secretWord)
		})
		attachment := kind.Attachment{Simulations: []ingest.Upload{{File: simulations}}}
		expectSafeBundle(t, QuickInference("formula=a ~ normal(0, 1)"), attachment, []byte("y\n1.5\n0.2\n"))
	})
}

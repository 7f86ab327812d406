package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image"
	"image/png"
	"io"
	"math"
	"os/exec"
	"testing"

	"github.com/prequel/prequel/engine/internal/figure"
	. "github.com/prequel/prequel/internal/fixture"
)

// chartOf has a level curve for each value, with a band if there are several.
func chartOf(label string, curves ...[]float64) Lines {
	l := NewLines(label, 10)
	for _, values := range curves {
		l.Add(Curve{Label: "curve"}, func(int) []float64 { return values })
	}
	return l
}

func figureOf(format string, chart Lines) []byte {
	var file bytes.Buffer
	Check(WriteFigure(&file, format, "", chart))
	return file.Bytes()
}

// through passes a file through a program of Poppler's.
func through(t *testing.T, file []byte, command ...string) []byte {
	Program(t, command[0])
	program := exec.CommandContext(t.Context(), command[0], command[1:]...)
	program.Stdin = bytes.NewReader(file)
	return Must(program.Output())
}

func pictureOf(t *testing.T, format string, chart Lines) image.Image {
	file := figureOf(format, chart)
	if format == "pdf" {
		file = through(t, file, "pdftoppm", "-png", "-r", "200", "-")
	}
	return Must(png.Decode(bytes.NewReader(file)))
}

// pixels counts those within a few shades of a colour.
func pixels(picture image.Image, red, green, blue float64) (count int) {
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			r, g, b, _ := picture.At(x, y).RGBA()
			if max(math.Abs(float64(r>>8)-red), math.Abs(float64(g>>8)-green), math.Abs(float64(b>>8)-blue)) < 4 {
				count++
			}
		}
	}
	return count
}

func TestAPDFKeepsItsCharactersAndItsColours(t *testing.T) {
	t.Parallel()
	const label = "R² of m³/s in Łódź, Δ"
	chart := chartOf(label, []float64{1, 2})
	if text := through(t, figureOf("pdf", chart), "pdftotext", "-", "-"); !bytes.Contains(text, []byte(label)) {
		t.Errorf("it reads %q", text)
	}
	blue := figure.Colour(0)
	onWhite := func(shade uint8) float64 { return 255 - (255-float64(shade))*50/255 }
	for _, format := range []string{"png", "pdf"} {
		band := pixels(pictureOf(t, format, chart), onWhite(blue.R), onWhite(blue.G), onWhite(blue.B))
		if band < 500_000 {
			t.Errorf("%s: only %d pixels have the band's colour", format, band)
		}
	}
}

// Without a font, all characters are the same blank or the same box.
func TestTextThatTheBuiltInFontLacksComesFromTheSystems(t *testing.T) {
	t.Parallel()
	Program(t, "fc-list")
	if len(Must(exec.CommandContext(t.Context(), "fc-list", ":charset=5716").Output())) == 0 {
		Lacking(t, "a Chinese font")
	}
	for _, format := range []string{"png", "pdf"} {
		ink := func(label string) int { return pixels(pictureOf(t, format, chartOf(label, []float64{1})), 0, 0, 0) }
		if none, simple, dense := ink(" "), ink("一一一一"), ink("圖圖圖圖"); simple <= none || dense-none < 2*(simple-none) {
			t.Errorf("%s: no text has %d black pixels, single strokes %d and dense characters %d",
				format, none, simple, dense)
		}
	}
}

func TestAnyNameLeavesAFigureWellFormed(t *testing.T) {
	t.Parallel()
	chart := chartOf("a\x00b\x0b\x1b<&\uffff\xff😀", []float64{1})
	decoder := xml.NewDecoder(bytes.NewReader(figureOf("svg", chart)))
	var err error
	for err == nil {
		_, err = decoder.Token()
	}
	if !errors.Is(err, io.EOF) {
		t.Error(err)
	}
	pictureOf(t, "png", chart)
	pictureOf(t, "pdf", chart)
}

func TestCurvesThatCoincideAllShow(t *testing.T) {
	t.Parallel()
	chart := chartOf("Return", []float64{1000}, []float64{1000}, []float64{1000}, []float64{20})
	picture := pictureOf(t, "png", chart)
	for i := range chart.Curves {
		colour := figure.Colour(i)
		if shown := pixels(picture, float64(colour.R), float64(colour.G), float64(colour.B)); shown < 1000 {
			t.Errorf("curve %d shows in %d pixels", i, shown)
		}
	}
}

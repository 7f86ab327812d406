package page

import (
	"bytes"
	"io"
	"log"
	"os"
	"slices"
	"sync"

	"github.com/go-text/typesetting/di"
	typefont "github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/fontscan"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// typesetter has the system's fonts, once some figure has needed them.
var typesetter struct {
	sync.Mutex
	fonts     *fontscan.FontMap
	segmenter shaping.Segmenter
	shaper    shaping.HarfbuzzShaper
}

// source is a font's file.
func source(face font.Face) []byte {
	var file bytes.Buffer
	_, _ = face.Face.WriteSourceTo(nil, &file) // It is in memory.
	return file.Bytes()
}

// findFonts puts the built-in font first. Where the system has no other, its empty box stands for what it lacks.
func findFonts(builtIn font.Face) *fontscan.FontMap {
	const family = "built-in"
	fonts := fontscan.NewFontMap(log.New(io.Discard, "", 0))
	_ = fonts.AddFont(bytes.NewReader(source(builtIn)), family, family)
	if index, err := os.MkdirTemp("", "prequel-fonts"); err == nil {
		_ = fonts.UseSystemFonts(index)
		_ = os.RemoveAll(index)
	}
	fonts.SetQuery(fontscan.Query{Families: []string{family, fontscan.SansSerif}})
	return fonts
}

// unitsPerEm is the size at which text is shaped. It is large, since the shaper rounds.
const unitsPerEm = 1000

// typeset returns the outline of each glyph of a line that starts at a point, and the line's width.
func typeset(face font.Face, start vg.Point, line string) (glyphs []vg.Path, width vg.Length) {
	typesetter.Lock()
	defer typesetter.Unlock()
	if typesetter.fonts == nil {
		typesetter.fonts = findFonts(face)
	}
	length := func(n fixed.Int26_6) vg.Length { return vg.Length(n) / 64 / unitsPerEm * face.Font.Size }
	for _, run := range shape([]rune(line)) {
		scale := face.Font.Size / vg.Length(run.Face.Upem())
		for _, glyph := range run.Glyphs {
			origin := start.Add(vg.Point{X: width + length(glyph.XOffset), Y: length(glyph.YOffset)})
			outline, ok := run.Face.GlyphData(glyph.GlyphID).(typefont.GlyphOutline)
			if ok && len(outline.Segments) > 0 {
				glyphs = append(glyphs, pathOf(outline, origin, scale))
			}
			width += length(glyph.Advance)
		}
	}
	return glyphs, width
}

// shape returns the runs of one font and direction, from left to right.
func shape(line []rune) (runs []shaping.Output) {
	input := shaping.Input{Text: line, RunEnd: len(line), Size: fixed.I(unitsPerEm), Direction: di.DirectionLTR}
	next := 0 // where a right-to-left run goes: before those of its kind just before it
	for _, segment := range typesetter.segmenter.Split(input, typesetter.fonts) {
		run := typesetter.shaper.Shape(segment)
		if run.Direction == di.DirectionRTL {
			runs = slices.Insert(runs, next, run)
		} else {
			runs = append(runs, run)
			next = len(runs)
		}
	}
	return runs
}

func pathOf(outline typefont.GlyphOutline, origin vg.Point, scale vg.Length) (path vg.Path) {
	for _, segment := range outline.Segments {
		var points [3]vg.Point
		for i, p := range segment.Args {
			points[i] = origin.Add(vg.Point{X: vg.Length(p.X), Y: vg.Length(p.Y)}.Scale(scale))
		}
		switch segment.Op {
		case opentype.SegmentOpMoveTo:
			path.Move(points[0])
		case opentype.SegmentOpLineTo:
			path.Line(points[0])
		case opentype.SegmentOpQuadTo:
			path.QuadTo(points[0], points[1])
		case opentype.SegmentOpCubeTo:
			path.CubeTo(points[0], points[1], points[2])
		}
	}
	path.Close()
	return path
}

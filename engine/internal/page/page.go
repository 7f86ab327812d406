// Package page gives the canvases that figures are drawn on, as SVG, PNG or PDF. All three show the same
// picture, with users' names in any script.
package page

import (
	"image/color"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// New returns a white page in a format, both to write and to draw on.
func New(format string, width, height vg.Length) (vg.CanvasWriterTo, draw.Canvas) {
	var canvas vg.CanvasWriterTo
	switch format {
	case "png":
		canvas = outlining{vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(200))}}
		return canvas, draw.New(canvas) // It starts white, and filling it again would take a sixth of a figure's time.
	case "pdf":
		canvas = outlining{newPDF(width, height)}
	default: // An SVG's viewer has fonts of its own.
		canvas = &svgCanvas{Canvas: vgsvg.New(width, height)}
	}
	area := draw.New(canvas)
	area.SetColor(color.White)
	area.Fill(area.Path())
	return canvas, area
}

// outlining draws as shapes the text that the built-in font cannot write.
type outlining struct{ vg.CanvasWriterTo }

func (c outlining) FillString(face font.Face, at vg.Point, line string) {
	if canWrite(face, line) {
		c.CanvasWriterTo.FillString(face, at, line)
		return
	}
	glyphs, _ := typeset(face, at, line)
	for _, glyph := range glyphs {
		c.Fill(glyph)
	}
}

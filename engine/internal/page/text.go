package page

import (
	"strings"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Text lays out a figure's text. It measures what the built-in font lacks by the system's fonts, and
// replaces the characters that XML forbids.
type Text struct{ text.Plain }

func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF {
			return ' '
		}
		return r
	}, s)
}

func canWrite(face font.Face, line string) bool {
	return !strings.ContainsFunc(line, func(r rune) bool {
		glyph, _ := face.Face.GlyphIndex(nil, r)
		// The canvases know neither the right-to-left scripts nor characters beyond 16 bits.
		return glyph == 0 || r > 0xFFFF || unicode.Is(unicode.Hebrew, r)
	})
}

func widthOf(face font.Face, line string) vg.Length {
	if canWrite(face, line) {
		return face.Width(line)
	}
	_, width := typeset(face, vg.Point{}, line)
	return width
}

// Box implements text.Handler.
func (t Text) Box(line string, f font.Font) (width, height, depth vg.Length) {
	_, height, depth = t.Plain.Box("", f)
	return widthOf(t.Fonts.Lookup(f, f.Size), printable(line)), height, depth
}

// Draw implements text.Handler.
func (t Text) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	t.Plain.Draw(realigning{c, style.XAlign}, printable(s), style, at)
}

// realigning corrects the place of a line that was aligned by its width in the built-in font.
type realigning struct {
	vg.Canvas
	alignment text.XAlignment
}

func (c realigning) FillString(face font.Face, at vg.Point, line string) {
	at.X += vg.Length(c.alignment) * (widthOf(face, line) - face.Width(line))
	c.Canvas.FillString(face, at, line)
}

package page

import (
	"bytes"
	"fmt"
	"io"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// svgCanvas holds each text to the width that it was laid out with. In a viewer's wider font it would otherwise run
// into its neighbours, or off the page.
type svgCanvas struct {
	*vgsvg.Canvas
	widths []vg.Length
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, line string) {
	c.Canvas.FillString(face, at, line)
	c.widths = append(c.widths, widthOf(face, line))
}

func (c *svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var drawn, file bytes.Buffer
	if _, err := c.Canvas.WriteTo(&drawn); err != nil {
		return 0, err
	}
	// A picture would otherwise keep its own shape, and part from its axes.
	content := bytes.ReplaceAll(drawn.Bytes(), []byte("<image "), []byte(`<image preserveAspectRatio="none" `))
	for i, part := range bytes.Split(content, []byte("<text ")) { // Within a text, a < is escaped.
		if i > 0 {
			fmt.Fprintf(&file, `<text textLength="%.5g" lengthAdjust="spacingAndGlyphs" `, c.widths[i-1].Points())
		}
		file.Write(part)
	}
	return file.WriteTo(w)
}

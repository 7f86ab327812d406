package page

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"
	"strconv"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdf is a canvas with Unicode text and true translucent colours, neither of which gonum's own canvas has. Its y runs
// up the page, and fpdf's runs down.
type pdf struct {
	document      *fpdf.Fpdf
	width, height vg.Length
	lineWidths    []vg.Length // one for each Push, and the present one
	widestImage   int         // in pixels
}

func newPDF(width, height vg.Length) *pdf {
	document := fpdf.NewCustom(&fpdf.InitType{
		UnitStr: "pt", Size: fpdf.SizeType{Wd: width.Points(), Ht: height.Points()},
	})
	// A figure's bytes must not depend on when it was drawn.
	document.SetCreationDate(time.Unix(0, 0).UTC())
	document.SetModificationDate(time.Unix(0, 0).UTC())
	document.SetCatalogSort(true)
	document.AddPage()
	document.SetLineJoinStyle("round")
	c := &pdf{document: document, width: width, height: height, lineWidths: []vg.Length{1}}
	vg.Initialize(c)
	return c
}

func (c *pdf) Size() (width, height vg.Length) { return c.width, c.height }

func (c *pdf) place(p vg.Point) (x, y float64) { return p.X.Points(), (c.height - p.Y).Points() }

func (c *pdf) SetLineWidth(width vg.Length) {
	c.lineWidths[len(c.lineWidths)-1] = width
	c.document.SetLineWidth(width.Points())
}

func (c *pdf) SetLineDash(pattern []vg.Length, offset vg.Length) {
	var points []float64
	for _, length := range pattern {
		points = append(points, length.Points())
	}
	c.document.SetDashPattern(points, offset.Points())
}

func (c *pdf) SetColor(colour color.Color) {
	if colour == nil {
		colour = color.Black
	}
	plain := color.NRGBAModel.Convert(colour).(color.NRGBA) // not multiplied by its opacity
	red, green, blue := int(plain.R), int(plain.G), int(plain.B)
	c.document.SetFillColor(red, green, blue)
	c.document.SetDrawColor(red, green, blue)
	c.document.SetTextColor(red, green, blue)
	c.document.SetAlpha(float64(plain.A)/255, "Normal")
}

func (c *pdf) Rotate(radians float64) {
	sin, cos := math.Sincos(radians)
	c.document.Transform(fpdf.TransformMatrix{A: cos, B: sin, C: -sin, D: cos})
}

func (c *pdf) Translate(by vg.Point) {
	c.document.Transform(fpdf.TransformMatrix{A: 1, D: 1, E: by.X.Points(), F: by.Y.Points()})
}

func (c *pdf) Scale(x, y float64) { c.document.Transform(fpdf.TransformMatrix{A: x, D: y}) }

func (c *pdf) Push() {
	c.lineWidths = append(c.lineWidths, c.lineWidths[len(c.lineWidths)-1])
	c.document.TransformBegin()
}

func (c *pdf) Pop() {
	c.lineWidths = c.lineWidths[:len(c.lineWidths)-1]
	c.document.TransformEnd()
}

func (c *pdf) Stroke(path vg.Path) {
	if c.lineWidths[len(c.lineWidths)-1] > 0 {
		c.paint(path, "D")
	}
}

func (c *pdf) Fill(path vg.Path) { c.paint(path, "F") }

func (c *pdf) paint(path vg.Path, style string) {
	if len(path) == 0 {
		return
	}
	var last vg.Point
	for _, part := range path {
		x, y := c.place(part.Pos)
		switch part.Type {
		case vg.MoveComp:
			c.document.MoveTo(x, y)
		case vg.LineComp:
			c.document.LineTo(x, y)
		case vg.ArcComp:
			const degrees = 180 / math.Pi
			radius := part.Radius.Points()
			c.document.ArcTo(x, y, radius, radius, 0, part.Start*degrees, (part.Start+part.Angle)*degrees)
		case vg.CurveComp:
			first, second := part.Control[0], part.Control[len(part.Control)-1]
			if len(part.Control) == 1 { // PDF has only cubic curves.
				first = last.Add(first.Scale(2)).Scale(1.0 / 3)
				second = part.Pos.Add(second.Scale(2)).Scale(1.0 / 3)
			}
			x1, y1 := c.place(first)
			x2, y2 := c.place(second)
			c.document.CurveBezierCubicTo(x1, y1, x2, y2, x, y)
		case vg.CloseComp:
			c.document.ClosePath()
		}
		last = part.Pos
	}
	c.document.DrawPath(style)
}

func (c *pdf) FillString(face font.Face, at vg.Point, line string) {
	if c.document.GetFontDesc(face.Name(), "").Ascent == 0 {
		c.document.AddUTF8FontFromBytes(face.Name(), "", source(face))
	}
	c.document.SetFont(face.Name(), "", face.Font.Size.Points())
	x, y := c.place(at)
	c.document.Text(x, y, line)
}

// DrawImage pads each picture with clear pixels to be wider than the last. fpdf writes images in the order of their
// widths, and equal ones in any order, which would change the file's bytes from run to run.
func (c *pdf) DrawImage(area vg.Rectangle, picture image.Image) {
	bounds := picture.Bounds()
	c.widestImage = max(c.widestImage+1, bounds.Dx())
	padded := image.NewNRGBA(image.Rect(0, 0, c.widestImage, bounds.Dy()))
	draw.Draw(padded, bounds.Sub(bounds.Min), picture, bounds.Min, draw.Src)
	area.Max.X = area.Min.X + area.Size().X*vg.Length(c.widestImage)/vg.Length(bounds.Dx())
	var file bytes.Buffer
	c.document.SetError(png.Encode(&file, padded))
	name := strconv.Itoa(c.widestImage)
	options := fpdf.ImageOptions{ImageType: "png"}
	c.document.RegisterImageOptionsReader(name, options, &file)
	left, top := c.place(vg.Point{X: area.Min.X, Y: area.Max.Y})
	c.document.ImageOptions(name, left, top, area.Size().X.Points(), area.Size().Y.Points(), false, options, 0, "")
}

func (c *pdf) WriteTo(w io.Writer) (int64, error) {
	var file bytes.Buffer
	if err := c.document.Output(&file); err != nil {
		return 0, err
	}
	return file.WriteTo(w)
}

package page

import (
	"bytes"
	"image"
	"testing"

	"gonum.org/v1/plot/vg"
)

func TestAPDFOfEqualPicturesHasTheSameBytesEveryTime(t *testing.T) {
	write := func() []byte {
		canvas := newPDF(100, 100)
		for shade := range uint8(8) {
			picture := image.NewGray(image.Rect(0, 0, 3, 2))
			picture.Pix[0] = shade
			canvas.DrawImage(vg.Rectangle{Max: vg.Point{X: 30, Y: 20}}, picture)
		}
		var file bytes.Buffer
		if _, err := canvas.WriteTo(&file); err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	first := write()
	for range 5 {
		if !bytes.Equal(write(), first) {
			t.Fatal("the bytes differ")
		}
	}
}

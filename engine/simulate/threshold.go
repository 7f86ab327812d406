package simulate

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/prequel/prequel/engine/random"
)

// WriteThresholdCSV writes a series that no linear model with normal noise describes: it keeps 0.8
// of a value above zero and 0.2 of one below, and its noise is exponential, less its mean.
func WriteThresholdCSV(_ context.Context, w io.Writer, rows int, seed random.Key) error {
	file, stream, y := []byte("t,y\n"), seed.Stream(), 0.0
	for t := range rows {
		y = 0.8*max(y, 0) + 0.2*min(y, 0) - math.Log(1-stream.Float64()) - 1
		file = fmt.Appendf(file, "%d,%.4f\n", t, y)
	}
	_, err := w.Write(file)
	return err
}

package cell

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestTheShortCutReadsNumbersAsTheLongWayDoes(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		text := strconv.FormatFloat(r.Float64()*float64(r.Int64N(1<<r.IntN(40))), 'f', r.IntN(8), 64)
		if got, want := fmt.Sprint(Number(text)), fmt.Sprint(withMark(text, '.'), withMark(text, ',')); got != want {
			t.Fatalf("%s gave %s, and not %s", text, got, want)
		}
	}
}

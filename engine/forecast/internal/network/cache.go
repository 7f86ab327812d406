package network

import (
	"sync/atomic"

	"github.com/prequel/prequel/engine/internal/nn"
)

// cache keeps each example as a batch of one.
type cache struct {
	Examples
	kept []atomic.Pointer[Batch]
}

// Cached returns the same examples, each filled in only once.
func Cached(from Examples, count int) Examples {
	return &cache{from, make([]atomic.Pointer[Batch], count)}
}

// cachedBytes is the memory that Cached takes for one example.
func (s Shape) cachedBytes() int {
	const overhead = 500
	return overhead + 4*s.values()
}

// values counts the values in one example.
func (s Shape) values() int {
	return s.Window*len(s.Step) + s.OriginWidth() + s.Horizon*(len(s.Lead)+len(s.Targets))
}

func (c *cache) Fill(b *Batch, i, example int) {
	one := c.kept[example].Load()
	if one == nil {
		one = new(Batch)
		one.load(nn.NewScratch(c.Shape().values(), 4), c.Examples, c.Shape(), []int{example})
		c.kept[example].Store(one)
	}
	for step := range one.Sequence.Rows {
		copy(b.Sequence.Row(step*b.Size+i), one.Sequence.Row(step))
	}
	copy(b.Origin.Row(i), one.Origin.Data)
	copy(b.Lead.Data[i*len(one.Lead.Data):], one.Lead.Data)
	copy(b.Observed.Data[i*len(one.Observed.Data):], one.Observed.Data)
	for _, f := range one.floors {
		b.floors = append(b.floors, floor{f.cell + i*len(one.Observed.Data), f.value})
	}
}

package cache

import (
	"slices"
	"testing"
)

func TestTheLeastRecentlyUsedValuesMakeRoomAndTheNewestStays(t *testing.T) {
	c := New[string, int](100)
	expect := func(size int64, keys ...string) {
		t.Helper()
		if !slices.Equal(c.entries.Keys(), keys) || c.size != size {
			t.Errorf("it holds %v in %d, and should hold %v in %d", c.entries.Keys(), c.size, keys, size)
		}
	}
	for version := range 9 {
		c.Put("growing", version, 40)
	}
	c.Put("other", 0, 40)
	if version, _ := c.Get("growing"); version != 8 {
		t.Errorf("it gave version %d", version)
	}
	expect(80, "other", "growing")
	c.Put("third", 0, 40)
	expect(80, "growing", "third")
	c.Put("huge", 0, 500)
	expect(500, "huge")
}

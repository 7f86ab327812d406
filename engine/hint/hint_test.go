package hint

import "testing"

func TestNamesAreMatchedByWholeWords(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		hint     Hint
		has, not []string
	}{
		{Level, []string{"stock", "Stock level", "stockLevel", "STOCK_2"}, []string{"Stockholm", "corporate"}},
		{Time, []string{"MESS_DATUM", "created_at", "t", "Time (UTC)"}, []string{"update", "sentiment", "at", "t max"}},
		{ID, []string{"storeID", "Order No.", "#", "Unnamed: 0"}, []string{"store 1", "orders", "humid", "NO2"}},
		{SoldOut, []string{"Out of stock", "sold_out", "Ausverkauft"}, []string{"sold", "stock"}},
		{Hour, []string{"Hour (PST)", "hour_ending"}, []string{"hour of peak"}},
	} {
		for _, name := range c.has {
			if !Has(name, c.hint) {
				t.Errorf("%q lacks the hint of %q", name, c.has[0])
			}
		}
		for _, name := range c.not {
			if Has(name, c.hint) {
				t.Errorf("%q has the hint of %q", name, c.has[0])
			}
		}
	}
}

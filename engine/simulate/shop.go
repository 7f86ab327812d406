package simulate

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/holiday"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/table"
)

// ShopPlanDays is how many days after its last sales a shop's file has promotions for.
const ShopPlanDays = 14

type shopItem struct {
	name, category string
	rate           float64 // on an ordinary weekday
}

var (
	shopStores = []struct {
		name string
		size float64
	}{{"Harbour", 1.3}, {"Hill", 1}, {"Station", 0.6}}
	shopItems = []shopItem{
		{"Lager", "drinks", 30}, {"Cider", "drinks", 8}, {"Sandwich", "lunch", 45}, {"Soup", "lunch", 12},
		{"Bread", "pantry", 60}, {"Cranberry sauce", "pantry", 1.5},
	}
	// shopWeeks start on Sunday.
	shopWeeks = map[string][7]float64{
		"drinks": {1.1, 0.7, 0.7, 0.8, 1, 1.8, 2.2}, "lunch": {0.3, 1, 1, 1, 1, 0.9, 0.4},
		"pantry": {0.9, 1, 0.9, 0.9, 1, 1.2, 1.4},
	}
	shopPromotions = map[string]float64{"": 1, "flyer": 1.4, "two for one": 2.5}
)

// onHoliday is the factor on an item's demand. The stores close for Thanksgiving and Christmas.
func (item shopItem) onHoliday(mark holiday.Mark) float64 {
	isFeast := mark.Holiday == "Thanksgiving Day" || mark.Holiday == "Christmas Day"
	switch {
	case mark.Holiday == "" || mark.Offset > 0:
		return 1
	case isFeast && mark.Offset == 0:
		return 0
	case isFeast && item.name == "Cranberry sauce":
		return 12
	case isFeast && item.category != "lunch":
		return 1.6
	case mark.Offset == 0 && item.category == "lunch":
		return 0.4
	}
	return 1
}

func drawPromotion(source *rand.Rand) string {
	switch chance := source.Float64(); {
	case chance < 0.05:
		return "two for one"
	case chance < 0.17:
		return "flyer"
	}
	return ""
}

// WriteShopCSV writes some days of three stores' sales, which end a week before Thanksgiving 2025, and then the plan
// of promotions. The items of a store share its footfall, and now and then sell out.
func WriteShopCSV(_ context.Context, w io.Writer, days int, seed random.Key) error {
	const stockOutChance = 0.02
	timeline := table.Every(24*time.Hour, time.Date(2025, time.November, 21-days, 0, 0, 0, 0, time.UTC))
	marks := holiday.Place("US").Marks(timeline, 0, days+ShopPlanDays)
	source := rand.New(new(seed.Stream()))
	levels, promotions := make([]float64, len(shopStores)), make([]string, len(shopItems))
	file := []byte("date,store,item,category,sales,promotion,sold_out\n")
	for day, mark := range marks {
		date := timeline.Clock(day)
		for i := 0; i < len(promotions) && date.Weekday() == time.Monday; i++ {
			promotions[i] = drawPromotion(source)
		}
		for s, store := range shopStores {
			levels[s] = 0.995*levels[s] + 0.008*source.NormFloat64()
			footfall := store.size * math.Exp(levels[s]+0.1*source.NormFloat64())
			for i, item := range shopItems {
				file = fmt.Appendf(file, "%s,%s,%s,%s,", date.Format(time.DateOnly), store.name, item.name,
					item.category)
				if day >= days {
					file = fmt.Appendf(file, ",%s,\n", promotions[i])
					continue
				}
				rate := footfall * item.rate * shopWeeks[item.category][date.Weekday()]
				rate *= shopPromotions[promotions[i]] * item.onHoliday(mark)
				sales, soldOut := 0.0, "no"
				if rate > 0 {
					sales = distuv.Poisson{Lambda: rate, Src: source}.Rand()
				}
				if sales > 0 && source.Float64() < stockOutChance {
					sales = math.Floor(sales * source.Float64())
					soldOut = "yes"
				}
				file = fmt.Appendf(file, "%g,%s,%s\n", sales, promotions[i], soldOut)
			}
		}
	}
	_, err := w.Write(file)
	return err
}

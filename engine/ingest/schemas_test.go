package ingest

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest/schema"
	"github.com/prequel/prequel/engine/ingest/sheet"
	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
)

// outcome is a file's content, or else its error.
func outcome(file, options string) string {
	upload := uploadOf(file, options)
	read, err := Read(upload.File, upload.Options)
	if err != nil {
		return "error: " + err.Error()
	}
	return content(read)
}

func hourOf(i int) string { return time.Date(2020, 1, 1, i, 0, 0, 0, time.UTC).Format(time.DateTime) }

// daily has a row for each day on which a function gives one.
func daily(header string, days int, row func(int) string) string {
	for i := range days {
		if cells := row(i); cells != "" {
			header += "|" + Day(i) + "," + cells
		}
	}
	return header
}

func TestTheSchemaThatExplainsTheMostIsChosen(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	stretches := func(column string, apart int) string {
		return lines(column+",time,y", 60, func(i int) string {
			return fmt.Sprint([]string{"a", "b"}[i/30], ",", hourOf(i+i/30*apart), ",", i)
		})
	}
	const months = "2020-01,2020-02,2020-03,2020-04,2020-05,2020-06"
	for _, c := range []struct{ name, file, options, want string }{
		{"a log by any name", logOf("what"), "", "PT10M [warm damp]"},
		{"the weather is no series", lines("time,sky,y", 200, func(i int) string {
			return fmt.Sprint(hourOf(i), ",", []string{"sun", "rain"}[i/7%2], ",", 5+50*(i/7%2)+i%3)
		}), "", "PT1H y=5 6 7"},
		{"nor is a weekday", daily("date,name,y", 210, func(i int) string {
			return fmt.Sprint(time.Weekday(i%7), ",", 10*(i%7)+i%2)
		}), "", "P1D y=0 11 20"},
		{"years apart", stretches("market", 9000), "", "[a b]"},
		{"years apart, unnamed", stretches("what", 9000), "", "series=none"},
		{"one after another", stretches("station_id", 0), "", "series=none"},
		{"a status", stretches("status", 0), "", "PT1H y=0 1 2"},
		{"three keys", lines("a,b,c,date,y", 32, func(i int) string {
			return fmt.Sprintf("p%d,q%d,r%d,%s,%d", i%2, i/2%2, i/4%2, Day(i/8), i*i)
		}), "", "[p0 / q0 / r0 p1 / q0 / r0"},
		{"a blank province", "province,country," + months + "|North,A,1,2,3,4,5,6|South,A,1,2,3,4,5,6|,B,1,2,3,4,5,7",
			"",
			"[North / A South / A B]"},
		{"a blank last key", "country,province," + months + "|A,North,1,2,3,4,5,6|A,,1,2,3,4,5,6|B,,1,2,3,4,5,7", "",
			"[A / North A / (blank) B / (blank)]"},
		{"regions written once", "region,item," + months + "|N,tea,1,2,3,4,5,6|,jam,1,2,3,4,5,6|S,tea,1,2,3,4,5,7|" +
			",jam,1,2,3,4,5,7", "", "[N / tea N / jam S / tea S / jam]"},
		{"the full one of two dates", daily("made,paid,y", 9, func(i int) string {
			return []string{",1", Day(3*i) + ",2"}[i%2]
		}), "", "2020-01-01 P1D y=1 2 1"},
		{"the regular one", lines("updated,shop,date,y", 20, func(i int) string {
			return fmt.Sprint(hourOf(900+i*i), ",", []string{"a", "b"}[i%2], ",", Day(i/2), ",", i)
		}), "", "2020-01-01 P1D [a b]"},
		{"ordered or delivered", lines("ordered,delivered,y", 80, func(i int) string {
			return fmt.Sprint(Day(i/2), ",", Day(i/2+1+i%6), ",", 1+i%3)
		}), "duplicates=sum", "which date does a row count for"},
		{"a sunrise", "date,sunrise,y|2024-01-01,07:45,1|2024-01-02,07:44,2", "", "2024-01-01 P1D y=1 2"},
		{"years called time", "TIME,y|1990,1|1991,2", "", "1990-01-01 P1Y y=1 2"},
		{"six digits", "Sample date,y|580329,1|580405,2", "", "looks like the time"},
		{"the time again", "t,key,y|2024-01-01,1704067200000,1|2024-01-02,1704153600000,2", "", "P1D y=1 2"},
		{"trimesters", "t,y|2016T4,1|2017-T1,2", "", "2016-10-01 P3M y=1 2"},
		{"half-years", "t,y|2016-S2,1|2017 H1,2", "", "2016-07-01 P6M y=1 2"},
		{"years among months", "t,y|2019,9|2019 Q1,8|2019 JAN,1|2019 FEB,2|2019 MAR,3", "", "extra_rows=skip"},
		{"only the months", "t,y|2019,9|2019 Q1,8|2019 JAN,1|2019 FEB,2|2019 MAR,3", "extra_rows=skip", "P1M y=1 2 3"},
		{"a 13th month", "year,period,y|2019,M12,1|2019,M13,9|2020,M01,2", "extra_rows=skip", "2019-12-01 P1M y=1 2"},
		{"few rows with blanks", "geo," + months +
			",2020-07,2020-08|A,:,1,2,3,4,5,6,7|B,:,:,2 p,3,4,5,6,7|C,:,1,:,3,4,5,6,7",
			"", "[A B C] value=NaN 1 2"},
		{"bought, not updated", lines("bought,last-updated,y", 40, func(i int) string {
			return fmt.Sprint(hourOf(i/2*24), ",", hourOf(i*13), ",1")
		}), "step=P1D duplicates=sum", "P1D y=2 2 2"},
		{"a price for all pieces", lines("t,quantity,item-price", 6, func(i int) string {
			return fmt.Sprint(Day(i/3), ",", 1+i%3, ",", 2.5*float64(1+i%3))
		}), "duplicates=sum", "quantity=6 6 item-price=15 15"},
		{"numbered days", "id,d_1,d_2,d_3,d_4,d_5,d_6|a,1,2,3,4,5,6|b,6,5,4,3,2,1", "", "1 1 [a b] value=1 2 3"},
		{"numbered sensors", "id,s1,s2,s3,s4,s5,s6|a,1,2,3,4,5,6|b,6,5,4,3,2,1", "", "s1=1 6 s2=2 5"},
		{"the same, said to be steps", "id,s1,s2,s3|a,1,2,3|b,6,5,4", "layout=across", "[a b] value=1 2 3] [6"},
		{"totals on top", "Service,a,b|All services,4,9|2024-01-01,1,4|2024-01-02,3,5", "", "a=1 3 b=4 5"},
		{"years as headings", ",y|2020,|cats,1|dogs,2|2021,|cats,3|dogs,4|2022,|cats,5|dogs,6", "",
			"2020-01-01 P1Y [cats dogs] y=1 3 5] [2 4 6"},
		{"years over months", "month,y|2020,|Oct,1|Nov,2|Dec,3|2021,|Jan,4|Feb,5", "", "2020-10-01 P1M y=1 2 3 4 5"},
		{"a table for each shop", "North|date,y|2024-01-01,1|2024-01-02,2||South|date,y|2024-01-01,3|2024-01-02,4", "",
			"[North South] y=1 2] [3 4"},
		{"two tables", "t,a|2024-01-01,1|2024-01-02,2|2024-01-03,3||t,b|2024-01-01,4|2024-01-02,5|2024-01-03,6", "",
			`Set header to one of "1", "6"`},
		{"the second", "t,a|2024-01-01,1|2024-01-02,2|2024-01-03,3||t,b|2024-01-01,4|2024-01-02,5|2024-01-03,6",
			"header=6", "P1D b=4 5 6"},
		{"a price of 999", daily("d,y", 40, func(i int) string { return fmt.Sprint(499 + i/30*500) }), "", "499 999"},
		{"a direction of 999", daily("d,y", 40, func(i int) string { return fmt.Sprint(max(i*9, i/30*999)) }), "",
			"261 NaN"},
		{"a customary code", daily("d,y", 40, func(i int) string { return fmt.Sprint(i%9 - i/30*(77+i%9)) }), "",
			"2 NaN"},
		{"another code", daily("d,y", 40, func(i int) string { return fmt.Sprint(i - i/30*(200+i)) }), "", "keep=-200"},
		{"one frost", daily("d,y", 40, func(i int) string { return fmt.Sprint(max(-2.06, 94-float64(i/4*11))) }), "",
			"6 -2.06"},
		{"returns", daily("d,y", 40, func(i int) string { return fmt.Sprint(i%13 - 1) }), "", "y=-1 0 1"},
		{"a padded measurement", "d,wind|2024-01-01,090|2024-01-02,180", "", "wind=90 180"},
		{"codes", "d,area,y|2024-01-01,007,1|2024-01-02,07,2", "", "P1D y=1 2"},
		{"codes, said to be numbers", "d,area,y|2024-01-01,007,1|2024-01-02,07,2", `types={"area":"number"}`,
			"area=7 7"},
		{"53 weeks", lines("year,week,y", 159, func(i int) string {
			return fmt.Sprint(2020+i/53, ",", 1+i%53, ",", i)
		}), "", "2020-01-01 PT165H24M y=0 1 2"},
		{"Stockholm", "t,Stockholm,stock|1,2,5|2,1,5|4,3,6", "gaps=zero", "Stockholm=2 1 0 3 stock=5 5 NaN 6"},
		{"unwritten zeros", daily("d,y", 200, func(int) string { return strings.Trim(fmt.Sprint(r.IntN(3)), "0") }), "",
			"gaps=zero_to_now"},
		{"closed on Sundays", daily("d,y", 200, func(i int) string { return strings.Trim(fmt.Sprint(i%7), "0") }), "",
			"y=1 2 3 4 5 6 NaN 1"},
		{"an outage", daily("d,y", 200, func(i int) string { return []string{"1", "", "2", "1"}[i/50] }), "", "y=1 1"},
		{"a price now and then", daily("d,price", 200, func(int) string {
			return strings.Trim(fmt.Sprint(r.IntN(3)), "0")
		}), "", "P1D price="},
	} {
		if got := outcome(c.file, c.options); !strings.Contains(got, c.want) {
			t.Errorf("%s:\ngot  %.300s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestTimesAsProgramsPrintThem(t *testing.T) {
	t.Parallel()
	for _, layout := range []string{
		time.ANSIC, time.UnixDate, time.RubyDate, time.RFC1123Z, time.RFC850, "2006-01-02 15:04:05 -0700 MST",
		"[02/Jan/2006:15:04:05 -0700]", "Jan 2, 2006 @ 15:04:05.000", "Mon Jan 02 2006 15:04:05 GMT-0700 (MST)",
		"2006-01-02T15:04Z07:00[MST]", "02Jan2006:15:04:05", "January 2, 2006 at 3:04 PM", "15:04 2 Jan 2006",
	} {
		file := lines("time;y", 30, func(i int) string {
			return fmt.Sprint(time.Date(2024, 5, 1, i, 0, 0, 0, time.UTC).Format(layout), ";", i)
		})
		if got := outcome(file, ""); !strings.HasPrefix(got, "2024-05-01") || !strings.Contains(got, " PT1H y=0 1 2") {
			t.Errorf("%s: %.200s", layout, got)
		}
	}
}

func TestAZipGivesItsTableOrAsksWhich(t *testing.T) {
	t.Parallel()
	archive := func(second string) string {
		var buffer bytes.Buffer
		w := zip.NewWriter(&buffer)
		Must(Must(w.Create("a.csv")).Write([]byte("t,a\n1,5\n2,6\n")))
		Must(Must(w.Create("b.csv")).Write([]byte(second)))
		Check(w.Close())
		return buffer.String()
	}
	if read := mustRead(t, archive("Title,Unit\nVisits to the park,people\n")); content(read) != "1 1 a=5 6" {
		t.Errorf("beside notes: %s", content(read))
	}
	both := []byte(archive("t,b\n1,7\n2,8\n"))
	_, err := Read(both, Options{})
	if question := fault.QuestionOf(err); question == nil || len(question.Choices) != 2 {
		t.Errorf("two tables gave %v", err)
	}
	if got := content(Must(Read(both, Options{File: "b.csv"}))); got != "1 1 b=7 8" {
		t.Errorf("the chosen one is %s", got)
	}
}

// till has a row for each sale of 60 days: 12 a day of tea in each store, and one in three days of caviar.
func till() []byte {
	r := rand.New(rand.NewPCG(1, 2))
	file := []byte("Datum;Vorgang;Zahlart;Warengruppe;Artikel;Filiale;Menge;Einzelpreis;Aktion;Ausverkauft\n")
	for day := range 60 {
		for _, store := range []string{"Nord", "Süd"} {
			for item, name := range []string{"Tee", "Kaviar"} {
				for range int(distuv.Poisson{Lambda: []float64{12, 0.3}[item], Src: r}.Rand()) {
					file = fmt.Appendf(file, "%s;%d;%s;Kost;%s;%s;1;%d,99;%d;nein\n", Day(day), len(file),
						[]string{"bar", "Karte"}[r.IntN(2)], name, store, 4+50*item-day/50, day/50)
				}
			}
		}
	}
	return file
}

func TestTheFirstAnswerForATillAddsUpOnlyWhatIsCounted(t *testing.T) {
	t.Parallel()
	_, err := Read(till(), Options{})
	question := fault.QuestionOf(err)
	ReadConfig{}.Foresee(question, till())
	first := question.Choices[0]
	if len(question.Choices) > 5 || first.Label != "Add them up for each Artikel and Filiale" ||
		!strings.HasPrefix(first.Outcome, "4 series of 60 steps") {
		t.Fatalf("the answers are %+v", question.Choices)
	}
	read := Must(Read(till(), Must(settings.Decode[Options](settings.Encode(first.Options)))))
	price, promotion := read.Summary.Column("Einzelpreis"), read.Summary.Column("Aktion")
	if *price.Max != 54.99 || *promotion.Max != 1 || read.Summary.IsMeasured("Vorgang") ||
		*read.Summary.Column("Menge").Max < 12 {
		t.Errorf("the columns are %s", Must(json.Marshal(read.Summary.Columns)))
	}
	for _, s := range read.Series {
		sales := s.Values(Must(read.Column("Menge"))).Between(s.Start, 60)
		if strings.Contains(fmt.Sprint(sales), "NaN") {
			t.Errorf("%s sold %v", s.Name(), sales)
		}
	}
}

func TestAppendsToATillsSales(t *testing.T) {
	t.Parallel()
	const header = "store,item,t,sales,price,offer"
	first := lines(header, 60, func(i int) string {
		return fmt.Sprint([]string{"north", "south"}[i%2], ",tea,", 1+i/2, ",9,5,plain")
	}) + "|north,jam,29,1,5,plain"
	terms := Terms{Targets: []string{"sales"}, Known: []string{"price", "offer"}}
	add := func(d *Dataset, rows string) *Dataset {
		return restored(Must(d.Append(uploadOf(header+"|"+rows, ""), terms)).Dataset)
	}
	sales := func(d *Dataset, series int) string { return fmt.Sprint(d.Series[series].Values(0).Between(28, 33)) }
	d := Must(ReadConfig{Options: optionsOf("gaps=zero_to_now series=store,item time=t")}.Open(uploadOf(first, "")))

	planned := add(d, "north,jam,31,,4,flyer|north,jam,32,,4,flyer|north,jam,33,,4,flyer")
	grown := add(planned, "north,tea,31,8,5,plain|north,tea,32,7,5,plain")
	if jam, south := sales(grown, 2), sales(grown, 1); jam != "[1 0 0 0 NaN]" || south != "[9 9 NaN NaN NaN]" {
		t.Errorf("a planned item with no sale has %s, and a store that has not reported %s", jam, south)
	}
	if offer := grown.Text(2, "offer", 31); offer != "flyer" {
		t.Errorf("its plan has become %q", offer)
	}
	if south := sales(add(grown, "south,tea,32,6,5,plain"), 1); south != "[9 9 0 6 NaN]" {
		t.Errorf("once it has reported, the store has %s", south)
	}
	add(planned, "north,jam,33,,4,plain") // A plan may change.
	if _, err := d.Append(uploadOf(header+"|north,tea,20,9,5,flyer", ""), terms); fault.CodeOf(err) != "revises_past" {
		t.Errorf("a changed past offer gave %v", err)
	}
}

// The schema alone, as it is stored and printed, must give the rows again.
func TestApplyingAStoredSchemaGivesTheSameRows(t *testing.T) {
	t.Parallel()
	for name, sample := range samples {
		upload := uploadOf(sample[0], sample[1])
		given := ReadConfig{}.givenFor(upload, nil)
		first := Must(read(upload.File, given))
		var stored schema.Schema
		Check(json.Unmarshal(Must(json.Marshal(first.Schema)), &stored))
		options := sheet.Options{Position: stored.Table}
		again := Must(schema.Apply(Must(findTable(Must(sheet.Unpack(upload.File, options)), options)), &stored,
			schema.Known{}))
		if got, want := fmt.Sprint(again.Times.Shown, again.Keys, again.Numbers),
			fmt.Sprint(first.Times.Shown, first.Keys, first.Numbers); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
}

func TestAPartOfFormat2ReadsAsItDidAndBindsTheNext(t *testing.T) {
	t.Parallel()
	config := ReadConfig{Options: optionsOf("duplicates=sum gaps=zero")}
	stored := Must(partFormat.Decode(Must(Must(config.Next(nil,
		uploadOf("d;y;Stockholm|13.01.2024;1,5;2|14.01.2024;2;3|16.01.2024;4;5", ""))).Encode())))
	number := storedColumnForm{Type: "number", Decimal: "comma", Low: 1, High: 5000}
	stored.Schema, stored.Form = nil, &storedForm{
		Names: []string{"d", "y", "Stockholm"}, Columns: map[string]storedColumnForm{"y": number, "Stockholm": number},
		TimeNames: []string{"d"}, TimeRoles: []string{"date"}, Calendar: true, DateOrder: "dmy",
	}
	d := Must(config.Assemble([]*Part{Must(DecodePart(Must(partFormat.Encode(stored))))}))
	d = Must(d.Append(uploadOf("d;y;Stockholm|17.01.2024;1.250;1|17.01.2024;1;1", ""), Terms{})).Dataset
	if got := content(d.Table); got != "2024-01-13 P1D y=1.5 2 0 4 1251 Stockholm=2 3 NaN 5 2" {
		t.Errorf("got %s", got)
	}
}

func TestTheOverlayMarksTheTableAmongAFilesLines(t *testing.T) {
	t.Parallel()
	o := Must(ReadConfig{}.Overlay(uploadOf("Gauge 7|,date,hour,y|,2024-01-01,1,5|,2024-01-01,2,6|Our data", "").File))
	var parts []string
	for _, line := range o.Lines {
		parts = append(parts, line.Part)
	}
	if got := fmt.Sprint(parts, o.Columns, o.Schema.Time.Names()); got !=
		"[other header row row other] [{ false} {date false} {hour true} {y false}] [date hour]" {
		t.Errorf("got %s", got)
	}
}

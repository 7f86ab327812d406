package web

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"

	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/handlers"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

type fields = map[string]any

func (s server) dataset(id string) store.Dataset {
	return call[store.Dataset](s, "GET", "/datasets/"+id, nil)
}

// settled waits until a dataset's source has no fetch under way or due.
func (s server) settled(dataset string) (src store.Source) {
	Eventually("a fetch", func() bool {
		src = call[store.Source](s, "GET", "/datasets/"+dataset+"/source", nil)
		return src.Gone || src.NextTry != nil && time.Until(*src.NextTry) > 0
	})
	return src
}

func (s server) fetch(dataset string) store.Source {
	call[store.Source](s, "POST", "/datasets/"+dataset+"/source/fetch", nil)
	return s.settled(dataset)
}

// setSource fetches once, and then every hour.
func (s server) setSource(dataset string, request fields) store.Source {
	request["every"] = "PT1H"
	call[store.Source](s, "PUT", "/datasets/"+dataset+"/source", request)
	return s.settled(dataset)
}

func (s server) expectRows(dataset string, rows int) {
	s.Helper()
	if got := s.dataset(dataset).Rows; got != rows {
		s.Fatalf("the dataset has %d rows, not %d", got, rows)
	}
}

func withFlow(file []byte, day int, flow string) []byte {
	before, after, _ := bytes.Cut(file, []byte(Day(day)+","))
	_, rest, _ := bytes.Cut(after, []byte(","))
	return []byte(string(before) + Day(day) + "," + flow + "," + string(rest))
}

func TestASourceFetchesOnItsScheduleAndAsksOnlyForChanges(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	location := s.outside.Publish("/open/flow.csv", River(60))
	d := call[store.Dataset](s, "POST", "/sources", fields{"location": location, "every": "PT1S"})
	s.outside.AwaitVisits("/open/flow.csv", http.StatusNotModified, 2)
	s.outside.Publish("/open/flow.csv", River(62))
	Eventually("the new rows", func() bool { return s.dataset(d.ID).Rows == 62 })
	if whole := s.outside.Visits("/open/flow.csv", 200); len(whole) != 2 || s.dataset(d.ID).Version != 2 {
		t.Errorf("%d whole downloads made version %d", len(whole), s.dataset(d.ID).Version)
	}
	s.expect(s.send("DELETE", handlers.APIPrefix+"/datasets/"+d.ID+"/source", nil), 204)
	s.expect(s.send("GET", handlers.APIPrefix+"/datasets/"+d.ID+"/source", nil), 404)
	s.expectRows(d.ID, 62)
}

func TestAFileInDoubtChangesNothingAndWaits(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	d := call[store.Dataset](s, "POST", "/datasets", River(60)).ID
	held := handlers.APIPrefix + "/datasets/" + d + "/source/held"
	s.setSource(d, fields{"location": s.outside.Publish("/open/flow.csv", River(60)), "revise_within": "P3D"})
	whole := River(62)
	for says, file := range map[string][]byte{
		"a web page": []byte("<!DOCTYPE html><html>Down for maintenance</html>"), "half written": whole[:len(whole)-3],
		"past values": withFlow(whole, 20, "1"), "empty": {},
		"not taken in": []byte(`{"error": "too many requests"}` + "\n"),
	} {
		s.outside.Publish("/open/flow.csv", file)
		if src := s.fetch(d); !strings.Contains(src.Error, says) || src.Held == nil {
			t.Errorf("%s: got %+v", says, src)
		}
		if got := s.send("GET", held, nil).body; got != string(file) {
			t.Errorf("%s: the file that waits is %.40q", says, got)
		}
		s.expectRows(d, 60)
	}

	s.outside.Publish("/open/flow.csv", withFlow(whole, 58, "12"))
	if src := s.fetch(d); src.Error != "" || src.Held != nil || src.Failures != 0 {
		t.Errorf("a recent revision gave %+v", src)
	}
	s.expectRows(d, 62)

	s.outside.Publish("/open/flow.csv", withFlow(River(63), 20, "1"))
	digest := s.fetch(d).Held.Digest
	s.expect(s.send("POST", held+"?digest=other", nil), 409, "changed meanwhile")
	s.expect(s.send("POST", held+"?digest="+digest, nil), 200)
	s.expectRows(d, 63)

	s.outside.Publish("/open/flow.csv", withFlow(River(64), 21, "1"))
	s.fetch(d)
	s.expect(s.send("DELETE", held, nil), 200)
	if src := s.fetch(d); !strings.Contains(src.Error, "passed over") || src.Held != nil || src.Failures < 2 {
		t.Errorf("a file that was passed over, and is still there, gave %+v", src)
	}
	s.expectRows(d, 63)
	s.outside.Publish("/open/flow.csv", withFlow(River(64), 20, "1"))
	if src := s.fetch(d); src.Error != "" {
		t.Errorf("the next sound file gave %+v", src)
	}
}

func TestAFirstFileThatMayBeCutOffWaitsToo(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	cut := River(61)
	location := s.outside.Publish("/open/flow.csv", cut[:len(cut)-3])
	d := call[store.Dataset](s, "POST", "/sources", fields{"location": location, "every": "PT1H"}).ID
	if src := s.settled(d); src.Held == nil || src.Held.Code != "cut_off" {
		t.Errorf("got %+v", src)
	}
	s.expectRows(d, 60)

	// A publisher who never ends the last line shows that by the next file.
	for _, days := range []int{61, 62, 63} {
		s.outside.Publish("/open/flow.csv", bytes.TrimSpace(River(days)))
		if src := s.fetch(d); (src.Error == "") != (days > 61) {
			t.Errorf("%d days gave %+v", days, src)
		}
	}
	s.expectRows(d, 63)

	byHand := call[store.Dataset](s, "POST", "/datasets", bytes.TrimSpace(River(60))).ID
	location = s.outside.Publish("/open/other.csv", cut[:len(cut)-3])
	if src := s.setSource(byHand, fields{"location": location}); src.Held == nil {
		t.Errorf("after an upload with no last line break: %+v", src)
	}
}

func TestWhatAPublisherSaysOfItsAnswerIsHeeded(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	d := call[store.Dataset](s, "POST", "/datasets", River(60)).ID
	answer := func(status int, name, value string) store.Source {
		return s.setSource(d, fields{"location": s.outside.Handle("/open/flow.csv",
			func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set(name, value)
				w.WriteHeader(status)
				_, _ = w.Write(River(62))
			})})
	}
	for _, header := range [][2]string{{"Content-Range", "0-61/500"}, {"Content-Range", "items 62-123/*"}} {
		if src := answer(200, header[0], header[1]); !strings.Contains(src.Error, "one page") {
			t.Errorf("%q gave %+v", header, src)
		}
	}
	if src := answer(429, "Retry-After", "7200"); src.NextTry.Sub(*src.LastTry) < 2*time.Hour {
		t.Errorf("a request for two hours' peace gave %+v", src)
	}
	if src := answer(204, "Link", ""); src.Error != "" || src.Failures != 0 {
		t.Errorf("no content gave %+v", src)
	}
	s.expectRows(d, 60)
	for _, header := range [][2]string{{"Link", `<?next=1>; rel="prev"`}, {"Content-Range", "0-61/62"}} {
		if src := answer(200, header[0], header[1]); src.Error != "" {
			t.Errorf("%q gave %+v", header, src)
		}
	}
	s.expectRows(d, 62)

	failure := s.addAlert(s.follow(River(62)), fields{"failure": true})
	d = call[store.Job](s, "GET", "/jobs/"+s.awaitAlert(failure, store.Quiet).Job, nil).Dataset
	answer(410, "Link", "")
	s.awaitAlert(failure, store.Firing)
	if src := s.settled(d); !src.Gone || src.NextTry != nil || src.Failures != 1 {
		t.Errorf("a file that is gone gave %+v", src)
	}
}

func TestASourceFollowsItsPagesButOnlyWhereItMay(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	// publish has three pages of one row each. A function says in each of the first two where the next is.
	publish := func(pointer func(w http.ResponseWriter, next int) string) fields {
		return fields{"every": "PT1H", "location": s.outside.Handle("/open/flow.json",
			func(w http.ResponseWriter, r *http.Request) {
				page, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), r.FormValue("cursor"), "1"))
				var member string
				if page < 3 {
					member = pointer(w, page+1)
				}
				_, _ = fmt.Fprintf(w, `{%s "rows": [{"date": %q, "flow": %d}]}`, member, Day(page), 10*page)
			})}
	}
	inBody := func(format string) func(http.ResponseWriter, int) string {
		return func(_ http.ResponseWriter, next int) string { return strings.ReplaceAll(format, "N", fmt.Sprint(next)) }
	}
	for _, pointer := range []func(http.ResponseWriter, int) string{
		func(w http.ResponseWriter, next int) string {
			w.Header().Set("Link", fmt.Sprintf(`<?page=1>; rel="first", <?page=%d>; rel="next"`, next))
			return ""
		},
		inBody(`"links": [{"rel": "next", "href": "flow.json?page=N"}],`), inBody(`"next_cursor": "N",`),
		func(_ http.ResponseWriter, next int) string { return fmt.Sprintf(`"page": %d, "pages": 3,`, next-1) },
	} {
		s.expectRows(call[store.Dataset](s, "POST", "/sources", publish(pointer)).ID, 3)
	}
	for member, want := range map[string]string{
		`"next": "/closed/flow.json?page=N",`: "further page", `"has_more": true,`: "only one page",
		`"next": "?page=1",`: "over 500 pages",
	} {
		if answer := s.send("POST", "/api/v1/sources", publish(inBody(member))); !strings.Contains(answer.body, want) {
			t.Errorf("%s gave %s", member, answer.body)
		}
	}
}

func TestAFileIsReadInTheCharsetThatItsPublisherDeclares(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for _, c := range []struct {
		declared, name string
		written        encoding.Encoding
	}{
		{"windows-1251", "уровень", charmap.Windows1251}, {"Shift_JIS", "水位", japanese.ShiftJIS},
		{"ISO-8859-1", "Höhe", encoding.Nop}, {"utf-8", "Höhe", charmap.Windows1252}, // as careless servers say
	} {
		publish := func(days int) string {
			file := bytes.Replace(River(days), []byte("flow"), []byte(c.name), 1)
			return s.outside.Handle("/open/"+c.declared, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/csv; charset="+c.declared)
				_, _ = w.Write(Must(c.written.NewEncoder().Bytes(file)))
			})
		}
		made := call[store.Dataset](s, "POST", "/sources", fields{"location": publish(60), "every": "PT1H"})
		if made.Columns[0].Name != c.name {
			t.Errorf("%s gave %+v", c.declared, made.Columns[0])
		}
		earlier := []byte("date," + c.name + ",rain\n2019-12-30,1,1\n2019-12-31,2,0\n")
		byHand := call[store.Dataset](s, "POST", "/datasets", earlier)
		if src := s.setSource(byHand.ID, fields{"location": publish(61)}); src.Error != "" {
			t.Errorf("%s gave %s", c.declared, src.Error)
		}
	}
}

func TestAPublisherMayMoveToUTF8(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	publish := func(days int, declared string, written encoding.Encoding) string {
		file := bytes.Replace(River(days), []byte("flow"), []byte("уровень"), 1)
		return s.outside.Handle("/open/flow.csv", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/csv; charset="+declared)
			_, _ = w.Write(Must(written.NewEncoder().Bytes(file)))
		})
	}
	location := publish(60, "windows-1251", charmap.Windows1251)
	d := call[store.Dataset](s, "POST", "/sources", fields{"location": location, "every": "PT1H"}).ID
	publish(61, "utf-8", encoding.Nop)
	s.fetch(d)
	s.expectRows(d, 61)
}

func TestAFolderWhoseNewestFileWasPassedOverGoesOnFailing(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	d := call[store.Dataset](s, "POST", "/datasets", Catchment(0, 60)).ID
	write := func(name string, content []byte, age time.Duration) {
		Check(os.WriteFile(s.inbox+"/"+name, content, 0o600))
		Check(os.Chtimes(s.inbox+"/"+name, time.Time{}, time.Now().Add(-age)))
	}
	passOver := func() string { return call[store.Source](s, "DELETE", "/datasets/"+d+"/source/held", nil).Error }
	const page = "<html><body>Down for maintenance</body></html>\n"
	write("a.csv", Catchment(60, 61), 4*time.Minute)
	write("b.csv", []byte(page), 3*time.Minute)
	s.setSource(d, fields{"location": s.inbox})
	if trouble := passOver(); !strings.Contains(trouble, "passed over") {
		t.Errorf("with no newer file: %q", trouble)
	}
	write("c.csv", []byte(page), 2*time.Minute)
	write("d.csv", Catchment(61, 62), time.Minute)
	s.fetch(d)
	if trouble := passOver(); trouble != "" {
		t.Errorf("with a newer file: %q", trouble)
	}
	Check(os.Rename(s.inbox, s.inbox+"-moved"))
	if trouble := s.fetch(d).Error; !strings.Contains(trouble, "cannot be read") {
		t.Errorf("with no folder: %q", trouble)
	}
}

func TestAPublisherThatFailsIsTriedLessAndLess(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	d := call[store.Dataset](s, "POST", "/datasets", River(60)).ID
	first := s.setSource(d, fields{"location": s.outside.Answer("/open/flow.csv", 503)})
	second := s.fetch(d)
	pause := func(src store.Source) time.Duration { return src.NextTry.Sub(*src.LastTry) }
	if !strings.Contains(first.Error, "503") || second.Failures != 2 || pause(second) < 20*time.Second {
		t.Errorf("got %+v, then %+v", first, second)
	}
	s.expect(s.send("GET", "/metrics", nil), 200, `prequel_source_failures{dataset="`+d+`"} 2`,
		"prequel_source_age_seconds{")
	lengths := map[string]int{"broke off": 1 << 20, ingest.ErrTooManyBytes.Error(): ingest.MaxBytes + 1}
	for says, length := range lengths {
		s.outside.Handle("/open/flow.csv", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(length))
			_, _ = w.Write(River(70))
		})
		if src := s.fetch(d); !strings.Contains(src.Error, says) {
			t.Errorf("got %q, want %q", src.Error, says)
		}
	}
	s.expectRows(d, 60)
}

func TestASourceStaysWithinItsPrefixAndKeepsItsSecret(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	d := call[store.Dataset](s, "POST", "/datasets", River(60)).ID
	path := handlers.APIPrefix + "/datasets/" + d + "/source"
	closed := s.outside.Publish("/closed/flow.csv", River(70))
	s.expect(s.send("PUT", path, fields{"location": closed, "every": "P1D"}), 403, "--allow-source")
	s.expect(s.send("PUT", path, fields{"location": s.inbox, "every": "daily"}), 422, "PT15M")

	location := s.outside.Handle("/open/moved", http.RedirectHandler(closed, http.StatusFound).ServeHTTP)
	src := s.setSource(d, fields{"location": location, "header": "X-Api-Key: hunter2"})
	if !strings.Contains(src.Error, "redirects") || len(s.outside.Visits("/closed/flow.csv", 200)) > 0 {
		t.Errorf("a redirect out of the prefix gave %+v", src)
	}
	s.setSource(d, fields{"location": s.outside.Publish("/open/flow.csv", River(61))})
	if got := s.outside.AwaitVisits("/open/flow.csv", 200, 1)[0].Header.Get("X-Api-Key"); got != "hunter2" {
		t.Errorf("the publisher got the key %q", got)
	}
	shown := s.send("GET", path, nil).body + s.send("GET", "/datasets/"+d, nil).body +
		string(Must(os.ReadFile(s.logPath)))
	if strings.Contains(shown, "hunter2") {
		t.Error("the secret header is shown again")
	}
}

func TestAFolderIsReadInOrderAndNeverChanged(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	d := call[store.Dataset](s, "POST", "/datasets", Catchment(0, 60)).ID
	elsewhere := filepath.Join(t.TempDir(), "private.csv")
	files := map[string][]byte{
		s.inbox + "/day9.csv": Catchment(60, 61), s.inbox + "/day10.csv": Catchment(61, 62),
		s.inbox + "/day11.csv.part": Catchment(62, 63), elsewhere: Catchment(62, 70),
	}
	for path, content := range files {
		Check(os.WriteFile(path, content, 0o600))
		Check(os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)))
	}
	Check(os.Symlink(elsewhere, s.inbox+"/link.csv"))
	s.setSource(d, fields{"location": s.inbox})
	s.fetch(d)
	s.expectRows(d, 62)
	versions := call[struct{ Versions []store.Version }](s, "GET", "/datasets/"+d+"/versions", nil).Versions
	if len(versions) != 3 || versions[0].Name != "day10.csv" {
		t.Errorf("got %+v", versions)
	}
	for path, content := range files {
		if !bytes.Equal(Must(os.ReadFile(path)), content) {
			t.Errorf("%s has changed", path)
		}
	}
}

func TestAFileFromTheWrongTimeWaits(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.river()
	s.setSource(job.Dataset, fields{"location": s.outside.Publish("/open/flow.csv", River(201, 1, 22, 1))})
	s.outside.Publish("/open/flow.csv", slices.Concat(River(200), []byte(Day(201)+",,1\n"+Day(202)+",,1\n")))
	if src := s.fetch(job.Dataset); !strings.Contains(src.Error, "as an old copy would") {
		t.Errorf("yesterday's file gave %+v", src)
	}

	day := func(after int) string { return time.Now().AddDate(0, 0, after).Format(time.DateOnly) }
	file := "date,level\n"
	for after := -30; after < 0; after++ {
		file += fmt.Sprintf("%s,%d\n", day(after), after*after)
	}
	d := call[store.Dataset](s, "POST", "/datasets", []byte(file)).ID
	file += day(0) + ",1\n"
	src := s.setSource(d, fields{"location": s.outside.Publish("/open/level.csv", []byte(file+day(9)+",1\n"))})
	if !strings.Contains(src.Error, "still to come") {
		t.Errorf("a misdated reading gave %+v", src)
	}
	s.outside.Publish("/open/level.csv", []byte(file))
	s.fetch(d)
	s.expectRows(d, 31)
}

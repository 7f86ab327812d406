package web

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"slices"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/prequel/prequel/engine/report"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func TestTheStreamGivesStoredEventsAndThenLiveOnes(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	job := s.submit(Catchment(0, 400))
	var streamed []string
	for succeeded := false; !succeeded; {
		// Dropping the connection every few events must lose and repeat nothing.
		_, conn := s.dial(fmt.Sprintf("/jobs/%s/stream?after=%d", job.ID, len(streamed)))
		for i := 0; i < 7 && !succeeded; i++ {
			_, message, err := conn.ReadMessage()
			Check(err)
			streamed = append(streamed, string(message))
			succeeded = bytes.Contains(message, []byte(`"succeeded"`))
		}
		Check(conn.Close())
	}
	stored := call[struct{ Events []json.RawMessage }](s, "GET", "/jobs/"+job.ID+"/events", nil).Events
	if len(stored) < 8*3 ||
		!slices.EqualFunc(stored, streamed, func(a json.RawMessage, b string) bool { return string(a) == b }) {
		t.Errorf("%d stored and %d streamed events differ", len(stored), len(streamed))
	}

	_, conn := s.dial(fmt.Sprintf("/jobs/%s/stream?after=%d", job.ID, len(streamed)))
	s.expect(s.send("DELETE", "/api/v1/jobs/"+job.ID, nil), 204)
	if _, _, err := conn.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseNormalClosure) {
		t.Errorf("after the job was deleted: %v", err)
	}
	if status, _ := s.dial("/jobs/" + job.ID + "/stream"); status != 404 {
		t.Errorf("a deleted job's stream gave %d", status)
	}
}

func TestBadInputIsRefusedBeforeAnythingIsQueued(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.expect(s.send("POST", "/api/v1/datasets", []byte("t,y\n1,2\n2\n")), 422, "line 3")
	s.expect(s.send("POST", "/api/v1/datasets?delimeter=tab", Catchment(0, 30)), 422, "did you mean", "delimiter")
	s.expect(s.send("POST", "/api/v1/datasets", []byte("x"), "Content-Type", "multipart/form-data; boundary=b"), 422,
		"multipart field")
	id := call[store.Dataset](s, "POST", "/datasets", Catchment(0, 100)).ID
	short := call[store.Dataset](s, "POST", "/datasets", Catchment(0, 4)).ID
	for body, want := range map[string]string{
		`{"dataset": "` + id + `", "targets": ["flwo"]}`: "flwo",
		`{"dataset": "` + id + `", "windw": 3}`:          "window",
		`{"dataset": "` + short + `"}`:                   "too few rows",
		`{"dataset": "nothing"}`:                         "no dataset",
		`{"preset": "lorenz69"}`:                         "lorenz96",
		`{}`:                                             "there is no data",
		`{`:                                              "JSON",
	} {
		r := s.send("POST", "/api/v1/jobs", []byte(body))
		s.expect(r, 422, want)
		if r.header.Get("Content-Type") != "application/problem+json" {
			t.Errorf("%s: content type %q", body, r.header.Get("Content-Type"))
		}
	}
	s.expect(s.send("GET", "/api/v1/jobs", nil), 200, `"jobs":[]`)
	s.expect(s.send("GET", "/api/v1/jobs/nothing/events", nil), 404, "no job")
	s.expect(s.send("GET", "/api/v1/nothing", nil), 404, `"detail"`)
	s.expect(s.send("GET", "/jobs/nothing", nil), 404, "<html", "no job")
}

func TestReadingOptionsStayWithTheDataset(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	Must(Must(form.CreateFormFile("file", "gauge.csv")).Write(append(Catchment(0, 60), "2020-03-01,Ice,Eqp\n"...)))
	Check(form.Close())
	d := call[store.Dataset](s, "POST", "/datasets?missing=Ice&missing=Eqp", body.Bytes(), "Content-Type",
		form.FormDataContentType())
	job := s.finish(call[store.Job](s, "POST", "/jobs", Quick("dataset="+d.ID)))
	if d.Name != "gauge.csv" || d.Rows != 61 || !bytes.Contains(job.Settings, []byte(`"missing":["Ice","Eqp"]`)) {
		t.Errorf("dataset %+v, settings %s", d, job.Settings)
	}
}

func TestListsArePaged(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for range 5 {
		call[store.Dataset](s, "POST", "/datasets", Catchment(0, 30))
	}
	var ids []string
	for before, pages := "", 0; pages == 0 || before != ""; pages++ {
		page := call[struct {
			Datasets []store.Dataset
			Next     string
		}](s, "GET", "/datasets?limit=2&before="+before, nil)
		for _, d := range page.Datasets {
			ids = append(ids, d.ID)
		}
		before = page.Next
	}
	slices.Reverse(ids)
	if len(slices.Compact(ids)) != 5 || !slices.IsSorted(ids) {
		t.Errorf("listed %q", ids)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	Slow(t)
	const hostile = `=1+1<script>&'`
	s := newServer(t)
	job := s.finish(s.submit(bytes.Replace(Catchment(0, 150), []byte("flow"), []byte(hostile), 1), "name="+hostile))
	for _, page := range []string{"/", "/jobs", "/datasets", "/jobs/" + job.ID, "/datasets/" + job.Dataset} {
		r := s.send("GET", page, nil)
		if r.status != 200 || strings.Contains(r.body, "1<script>") || !strings.Contains(r.body, "1&lt;script&gt;") {
			t.Errorf("%s gave %d, or did not escape the name", page, r.status)
		}
	}
	for _, file := range call[struct{ Files []report.File }](s, "GET", "/jobs/"+job.ID+"/files", nil).Files {
		r := s.send("GET", "/api/v1/jobs/"+job.ID+"/files/"+file.Name, nil)
		if r.status != 200 || r.header.Get("Content-Type") != file.ContentType || len(r.body) < 50 {
			t.Errorf("%s gave %d, %v", file.Name, r.status, r.header)
		}
		if strings.HasSuffix(file.Name, ".csv") &&
			slices.Contains(slices.Concat(Must(csv.NewReader(strings.NewReader(r.body)).ReadAll())...), hostile) {
			t.Errorf("%s has a cell that a spreadsheet would run", file.Name)
		}
		for decoder := xml.NewDecoder(strings.NewReader(r.body)); strings.HasSuffix(file.Name, ".svg"); {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			}
			if start, _ := token.(xml.StartElement); err != nil || start.Name.Local == "script" {
				t.Fatalf("%s: %v, %v", file.Name, token, err)
			}
		}
	}
	s.expect(s.send("GET", "/api/v1/jobs/"+job.ID+"/files/forecast.csv", nil), 200, ",'"+hostile+",")
	s.expect(s.send("GET", "/api/v1/jobs/"+job.ID+"/files/holdout.csv", nil), 404, "set holdout")
}

func TestTheOpenAPIDocumentDescribesSettingsAndTheStream(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.expect(s.send("GET", "/api/v1/openapi.json", nil), 200, `"openapi":"3.1`, `"chain_length"`,
		`"/jobs/{id}/stream"`, `"multipart/form-data"`)
}

func TestADraftKeepsItsBytesUntilItsQuestionIsAnswered(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	file := bytes.ReplaceAll(append(Catchment(0, 60), Catchment(50, 60)...), []byte(Day(55)), []byte(Day(54)))
	s.expect(s.send("POST", "/api/v1/datasets", file), 422, "duplicates=sum")
	d := call[store.Dataset](s, "POST", "/datasets?draft=true", file)
	s.expect(s.send("POST", "/api/v1/jobs", Quick("dataset="+d.ID)), 422, "duplicates=sum")
	s.expect(s.send("GET", "/datasets", nil), 200, "Has a question")
	s.expect(s.send("PUT", "/api/v1/datasets/"+d.ID+"/options", object{"time": "when"}), 422, "no column")
	d = call[store.Dataset](s, "PUT", "/datasets/"+d.ID+"/options", d.Question.Choices[0].Options)
	if d.Question != nil || d.Rows != 70 || d.Options.Duplicates != "mean" {
		t.Errorf("%+v", d)
	}
	if s.send("GET", "/api/v1/datasets/"+d.ID+"/uploads/1", nil).body != string(file) {
		t.Error("the original has changed")
	}
	// The answer holds for appended rows too.
	s.expect(s.send("POST", "/api/v1/datasets/"+d.ID+"/rows", []byte(Header+Day(60)+",1000,0\n"+Day(60)+",3000,0\n")),
		200, `"max":2000`)
	call[store.Job](s, "POST", "/jobs", Quick("dataset="+d.ID, "follow=true"))
	s.expect(s.send("PUT", "/api/v1/datasets/"+d.ID+"/options", object{"duplicates": "sum"}), 409, "follows")
}

package handlers

import (
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"reflect"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting/query"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/internal/catalog"
)

// APIPrefix is the path under which the REST API is mounted.
const APIPrefix = "/api/v1"

// MountAPI adds the REST API and its OpenAPI document to a router for APIPrefix.
func (h *Handlers) MountAPI(router chi.Router) {
	// Clients such as curl -d label JSON as something else. Only an upload can be anything else.
	router.Use(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
				r.Header.Set("Content-Type", "application/json")
			}
			next.ServeHTTP(w, r)
		})
	})
	config := huma.DefaultConfig("Prequel", engine.Version())
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil // huma's docs page loads from a CDN.
	config.Transformers = []huma.Transformer{spellOutProblem}
	config.Servers = []*huma.Server{{URL: APIPrefix}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	a := api{humachi.New(router, config), h}

	takesFile(route(a, "POST", "/datasets", 201, "Upload a dataset", h.createDataset))
	route(a, "GET", "/datasets", 200, "List datasets", h.listDatasets)
	route(a, "GET", "/datasets/{id}", 200, "Get a dataset", h.getDataset)
	route(a, "DELETE", "/datasets/{id}", 204, "Delete a dataset", h.deleteDataset)
	takesFile(route(a, "POST", "/datasets/{id}/rows", 200, "Append rows", h.appendRows))
	route(a, "POST", "/datasets/{id}/rollback", 200, "Undo appended rows", h.rollBack)
	takesSettings(route(a, "PUT", "/datasets/{id}/options", 200, "Read a dataset differently", h.rereadDataset).Put,
		settingsSchema(settings.Keys[ingest.Options]()))
	route(a, "GET", "/datasets/{id}/schema", 200, "Get the schema of a dataset", h.getSchema)
	route(a, "GET", "/datasets/{id}/sheet", 200, "Show the first file under its schema", h.getSheet)
	route(a, "GET", "/datasets/{id}/versions", 200, "List the versions of a dataset", h.listVersions)
	route(a, "GET", "/datasets/{id}/uploads/{version}", 200, "Download an upload", h.getUpload)
	route(a, "GET", "/datasets/{id}/preview", 200, "Preview a column", h.previewDataset)
	route(a, "GET", "/datasets/{id}/roles", 200, "Get the default roles of the columns", h.getRoles)
	route(a, "GET", "/datasets/{id}/holidays", 200, "Suggest whose holidays matter", h.suggestHolidays)
	route(a, "GET", "/datasets/{id}/map", 200, "Draw the newest field", h.mapDataset)

	route(a, "POST", "/sources", 201, "Make a dataset from a source", h.createFromSource)
	route(a, "PUT", "/datasets/{id}/source", 200, "Set a source", h.setSource)
	route(a, "GET", "/datasets/{id}/source", 200, "Get a source", h.getSource)
	route(a, "DELETE", "/datasets/{id}/source", 204, "Delete a source", h.deleteSource)
	route(a, "POST", "/datasets/{id}/source/fetch", 202, "Fetch now", h.fetchSource)
	route(a, "GET", "/datasets/{id}/source/held", 200, "Download the file that waits", h.getHeld)
	route(a, "POST", "/datasets/{id}/source/held", 200, "Accept the file that waits", h.acceptHeld)
	route(a, "DELETE", "/datasets/{id}/source/held", 200, "Discard the file that waits", h.discardHeld)

	takesSettings(route(a, "POST", "/jobs", 202, "Start a job", h.createJob).Post, jobSchema())
	takesSettings(route(a, "POST", "/jobs/estimate", 200, "Estimate a job", h.estimateJob).Post, jobSchema())
	takesSettings(route(a, "POST", "/jobs/prior", 200, "Simulate from the prior", h.simulatePrior).Post, jobSchema())
	takesSettings(route(a, "POST", "/jobs/prior-check", 200, "Set data against the priors", h.checkPriors).Post,
		jobSchema())
	route(a, "GET", "/jobs", 200, "List jobs", h.listJobs)
	route(a, "GET", "/jobs/{id}", 200, "Get a job", h.getJob)
	route(a, "DELETE", "/jobs/{id}", 204, "Delete a job", h.deleteJob)
	route(a, "POST", "/jobs/{id}/cancel", 200, "Cancel a job", h.cancelJob)
	route(a, "POST", "/jobs/{id}/resume", 200, "Resume a job", h.resumeJob)
	takesFile(route(a, "POST", "/jobs/{id}/rivals", 200, "Add the forecasts of rivals", h.addRivals))
	route(a, "GET", "/jobs/{id}/events", 200, "List events", h.listEvents)
	route(a, "GET", "/jobs/{id}/files", 200, "List result files", h.listFiles)
	route(a, "GET", "/jobs/{id}/files/{name}", 200, "Download a result file", h.getFile)
	streams[catalog.Forecast](a, route(a, "POST", "/jobs/{id}/forecast", 200, "Ask for a forecast", h.forecast).Post)
	route(a, "GET", "/jobs/{id}/forecast", 200, "Get the newest forecast", h.getForecast)
	route(a, "GET", "/jobs/{id}/changes", 200, "Explain how a forecast changed", h.getChanges)
	route(a, "GET", "/jobs/{id}/surprises", 200, "List the surprising readings", newestView(h, surprises))
	route(a, "GET", "/jobs/{id}/future", 200, "Get the known future", newestView(h, future))
	route(a, "GET", "/jobs/{id}/why", 200, "Explain a forecast", newestView(h, reasons))
	route(a, "GET", "/jobs/{id}/series", 200, "List the series", h.listSeries)
	route(a, "GET", "/jobs/{id}/backtest", 200, "Chart the backtest", resultsView(h, query.Results.Backtest))
	route(a, "GET", "/jobs/{id}/scores", 200, "Get the headline scores", resultsView(h, query.Results.Headline))
	route(a, "GET", "/jobs/{id}/skill", 200, "Get the verdict", resultsView(h, query.Results.Trust))
	route(a, "GET", "/jobs/{id}/coefficients", 200, "Chart the coefficients",
		resultsView(h, query.Results.ClearestCoefficients))
	route(a, "GET", "/jobs/{id}/parameters", 200, "Chart the parameters", resultsView(h, query.Results.Parameters))
	route(a, "GET", "/jobs/{id}/states", 200, "Chart the hidden states", h.getStates(false))
	route(a, "GET", "/jobs/{id}/smoothed", 200, "Chart the hidden states, given all the data", h.getStates(true))
	route(a, "GET", "/jobs/{id}/maps", 200, "List the steps that have maps", newestView(h, mapSteps))
	route(a, "GET", "/jobs/{id}/inference", 200, "Get the verdicts and diagnostics", h.getInference)
	route(a, "GET", "/jobs/{id}/charts", 200, "Chart the episodes", h.getCharts)
	route(a, "GET", "/jobs/{id}/replay", 200, "Replay a run", h.getReplay)

	route(a, "GET", "/forecasts", 200, "List the newest forecasts", h.listForecasts)
	route(a, "GET", "/alerts", 200, "List all alerts", h.listAllAlerts)
	route(a, "GET", "/jobs/{id}/alerts", 200, "List the alerts of a job", h.listAlerts)
	route(a, "POST", "/jobs/{id}/alerts", 201, "Add an alert", h.createAlert)
	route(a, "POST", "/jobs/{id}/alerts/backtest", 200, "Try a rule on the past", h.rehearseAlert)
	route(a, "GET", "/jobs/{id}/alerts/{alert}", 200, "Get an alert", h.getAlert)
	route(a, "DELETE", "/jobs/{id}/alerts/{alert}", 204, "Delete an alert", h.deleteAlert)
	route(a, "POST", "/jobs/{id}/alerts/{alert}/test", 204, "Send a test message", h.testAlert)

	route(a, "POST", "/jobs/{id}/shares", 201, "Share a forecast", h.createShare)
	route(a, "GET", "/jobs/{id}/shares", 200, "List the shares of a job", h.listShares)
	route(a, "DELETE", "/jobs/{id}/shares/{share}", 204, "Revoke a share", h.deleteShare)
	route(a, "POST", "/tokens", 201, "Make a token", h.createToken)
	route(a, "GET", "/tokens", 200, "List tokens", h.listTokens)
	route(a, "DELETE", "/tokens/{id}", 204, "Revoke a token", h.deleteToken)

	route(a, "POST", "/experiments", 202, "Start an experiment", h.createExperiment)
	route(a, "POST", "/experiments/estimate", 200, "Estimate an experiment", h.estimateExperiment)
	route(a, "GET", "/experiments", 200, "List experiments", h.listExperiments)
	route(a, "GET", "/experiments/{id}", 200, "Get an experiment", h.getExperiment)
	route(a, "DELETE", "/experiments/{id}", 204, "Delete an experiment", h.deleteExperiment)
	route(a, "POST", "/experiments/{id}/cancel", 200, "Cancel an experiment", h.cancelExperiment)
	route(a, "POST", "/experiments/{id}/resume", 200, "Resume an experiment", h.resumeExperiment)
	route(a, "GET", "/comparison", 200, "Compare jobs", h.getComparison)
	route(a, "GET", "/comparison/files/{name}", 200, "Download a comparison", h.getComparisonFile)

	route(a, "GET", "/storage", 200, "Show what takes the room", h.getStorage)
	route(a, "POST", "/storage/prune", 200, "Drop old data", h.prune)

	route(a, "POST", "/demo/hold", 204, "Hold the demonstration for a moment", h.holdDemo)
	h.document = a.OpenAPI()
	describeStream(h.document)
}

// spellOutProblem puts what huma's own validation has found where every other problem has its cause.
func spellOutProblem(_ huma.Context, _ string, body any) (any, error) {
	if problem, ok := body.(*huma.ErrorModel); ok && len(problem.Errors) > 0 {
		problem.Detail = problem.Errors[0].Location + ": " + problem.Errors[0].Message
	}
	return body, nil
}

// newProblem gives an error's code as the problem's type.
func newProblem(status int, detail, code string) *huma.ErrorModel {
	problem := &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
	if code != "" {
		problem.Type = "urn:prequel:" + code
	}
	return problem
}

type api struct {
	huma.API
	*Handlers
}

// route registers an operation, and returns its entry in the OpenAPI document.
func route[In, Out any](
	a api, method, path string, status int, summary string, handle func(context.Context, *In) (*Out, error),
) *huma.PathItem {
	operation := huma.Operation{
		Method: method, Path: path, DefaultStatus: status, Summary: summary,
		OperationID: strings.ToLower(strings.ReplaceAll(summary, " ", "-")),
	}
	huma.Register(a, operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if err != nil {
			status, detail := a.explain(ctx, err)
			problem := newProblem(status, detail, fault.CodeOf(err))
			if status == http.StatusTooManyRequests {
				return nil, huma.ErrorWithHeaders(problem, http.Header{"Retry-After": {"5"}})
			}
			return nil, problem
		}
		return out, nil
	})
	return a.OpenAPI().Paths[path]
}

// streams documents the JSON that an operation writes by itself.
func streams[Body any](a api, operation *huma.Operation) {
	schema := a.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Body](), true, "")
	operation.Responses["200"].Content = map[string]*huma.MediaType{"application/json": {Schema: schema}}
}

// reply is a JSON response.
type reply[T any] struct{ Body T }

func answer[T any](body T, err error) (*reply[T], error) { return &reply[T]{body}, err }

// attachment is a file to save.
type attachment struct {
	Type        string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

// attach takes any name, a user's own included.
func attach(name, contentType string, content []byte) *attachment {
	disposition := `attachment; filename="` + name + `"`
	if !plainName.MatchString(name) {
		disposition = mime.FormatMediaType("attachment", map[string]string{"filename": name})
	}
	return &attachment{contentType, disposition, content}
}

var plainName = regexp.MustCompile(`^[\w.-]+$`)

// ByID is the input of a route that names one item.
type ByID struct {
	ID string `path:"id"`
}

// Paging is the input of a list, which runs from newest to oldest.
type Paging struct {
	Before string `query:"before" doc:"The value of next in the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"500" default:"50"`
}

// Raw gives a route its request, for a body that huma is not to read.
type Raw struct{ request *http.Request }

// Resolve implements huma.Resolver.
func (raw *Raw) Resolve(ctx huma.Context) []error {
	raw.request, _ = humachi.Unwrap(ctx)
	return nil
}

// WriteProblem answers with an RFC 9457 problem.
func WriteProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail)) // The client may have gone.
}

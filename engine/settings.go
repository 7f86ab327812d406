package engine

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/settings"
)

// Common are the settings of every kind.
type Common struct {
	Kind    string `json:"kind" auto:"the preset's; assimilate with a model or a forecaster; amortize with only a formula, a simulator or simulations; infer with from_job; control with an environment; else assimilate" doc:"The kind of job."`
	Preset  string `json:"preset,omitempty" doc:"A named set of settings, which the others override. With no data of your own, it generates some."`
	Name    string `json:"name,omitempty" doc:"A name to show in lists."`
	Seed    int    `json:"seed" min:"0" max:"9007199254740991" default:"1" doc:"The root of every random stream."`
	Dataset string `json:"dataset,omitempty" doc:"The id of a dataset on the server. In prequel run, FILE stands for it."`
}

// AmendKeys implements settings.Amender.
func (Common) AmendKeys(keys map[string]*settings.Key) { keys["kind"].Enum = KindNames() }

// Settings are everything that a user can set on a job. As JSON they are one flat object, with the Keys of its kind.
type Settings struct {
	Common
	Options ingest.Options
	// Own are the kind's own settings. Any that are still to be worked out are absent.
	Own settings.Values
}

// Keys lists the settings of a kind.
func Keys(kindName string) []settings.Key {
	k := KindNamed(kindName)
	keys := slices.Concat(settings.Keys[Common](), k.Keys)
	if k.ReadConfig != nil {
		keys = append(keys, settings.Keys[ingest.Options]()...)
	}
	return keys
}

// Values are all of them.
func (s Settings) Values() settings.Values {
	return settings.Merge(settings.Encode(s.Common), s.Own, settings.Encode(s.Options))
}

// MarshalJSON implements json.Marshaler.
func (s Settings) MarshalJSON() ([]byte, error) {
	return settings.Marshal(s.Values(), Keys(s.Kind)), nil
}

// Links are the settings of a kind that the program around it acts on. A kind may have any of them.
type Links struct {
	Follow         bool     `json:"follow"`
	Combine        bool     `json:"combine"`
	Targets        []string `json:"targets"`
	Known          []string `json:"known"`
	Past           []string `json:"past"`
	Static         []string `json:"static"`
	Censored       string   `json:"censored"`
	Holidays       string   `json:"holidays"`
	FromJob        string   `json:"from_job"`
	SimulationData string   `json:"simulation_data"`
	Environment    string   `json:"environment"`
}

// Links returns the job's links.
func (s Settings) Links() Links {
	links, _ := settings.Pick[Links](s.Own) // The kind has checked them.
	return links
}

// Standalone returns the settings without those that only mean something on a server.
func (s Settings) Standalone() Settings {
	s.Dataset = ""
	s.Own = settings.Merge(s.Own)
	delete(s.Own, "from_job")
	delete(s.Own, "simulation_data")
	if s.Own.Has("follow") {
		s.Own["follow"] = settings.Literal("false")
	}
	return s
}

// ParseSettings applies layers of values, in which later ones win, over their preset and the defaults.
func ParseSettings(layers ...settings.Values) (Settings, error) {
	given := settings.Merge(layers...)
	var preset kind.Preset
	k := kinds[0].Kind
	if name := settings.Text(given["preset"]); name != "" {
		var err error
		preset, k, err = FindPreset(name)
		if err != nil {
			return Settings{}, err
		}
	}
	k = kindOf(given, k, preset)
	values := settings.Merge(preset.Values, given)
	if k.OverPreset != nil {
		values = k.OverPreset(preset.Values, given)
	}
	return decode(k, settings.WithDefaults(values, Keys(k.Name)))
}

// StoredSettings reads the settings that a job has recorded. They are complete, so no preset or default touches them.
func StoredSettings(values settings.Values) (Settings, error) {
	return decode(KindNamed(settings.Text(values["kind"])), values)
}

// kindOf goes by the keys that point to a kind, unless the values name theirs. One that the preset has points to none.
func kindOf(values settings.Values, otherwise *kind.Kind, preset kind.Preset) *kind.Kind {
	isClue := func(key string) bool { return values.Has(key) && !preset.Values.Has(key) }
	if name := settings.Text(values["kind"]); slices.Contains(KindNames(), name) {
		return KindNamed(name)
	}
	for _, k := range kinds {
		if slices.ContainsFunc(k.Clues, isClue) {
			return k.Kind
		}
	}
	return otherwise
}

func decode(k *kind.Kind, values settings.Values) (s Settings, err error) {
	const longestName = 200
	s.Common, err = settings.Pick[Common](values)
	s.Kind = k.Name
	switch {
	case err != nil:
		return s, err
	case len([]rune(s.Name)) > longestName:
		return s, fault.Invalidf("name must be at most %d characters", longestName)
	case s.Dataset != "" && k.ReadConfig == nil:
		return s, fault.Invalidf("dataset: a %s job gathers its own data", k.Name)
	}
	if err := settings.CheckNames(values, Keys(k.Name)); err != nil {
		return s, err
	}
	s.Own, err = settings.Normalise(values, k.Keys)
	if err != nil {
		return s, err
	}
	s.Options, err = settings.Pick[ingest.Options](values)
	return s, err
}

// ReadsData is false of a job that gathers its own.
func (s Settings) ReadsData() bool { return KindNamed(s.Kind).ReadConfig != nil }

// ReadConfig is how a job that ReadsData reads its dataset.
func (s Settings) ReadConfig(a kind.Attachment) ingest.ReadConfig {
	config := KindNamed(s.Kind).ReadConfig(s.Own, a)
	config.Options = s.Options
	return config
}

// Example generates the file that a job that ReadsData runs on when it is given none.
func (s Settings) Example(ctx context.Context, a kind.Attachment) (ingest.Upload, error) {
	preset, _, _ := FindPreset(s.Preset) // With none, it is the zero value.
	return KindNamed(s.Kind).Example(ctx, s.Own, preset, a)
}

package assimilate

import (
	"cmp"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/field"
	"github.com/prequel/prequel/engine/forecast/learned"
	"github.com/prequel/prequel/engine/forecast/linear"
	"github.com/prequel/prequel/engine/forecast/mechanistic"
	"github.com/prequel/prequel/engine/forecast/neural"
	"github.com/prequel/prequel/engine/forecast/program"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
)

// models are all the models that a job can name.
var models = []namedModel{
	named[field.Model]("unet"),
	named[learned.Model]("learned"),
	named[neural.Model]("gru"),
	named[linear.Model]("linear"),
	named[mechanistic.Model]("formula").calledFor("formula"),
	named[program.Model]("program").calledFor("forecaster"),
}

type namedModel struct {
	name   string
	keys   []settings.Key
	decode func(settings.Values) (forecast.Model, error)
	// clue, for a forecast.Declared, is the key that chooses it. Nothing else does but its name.
	clue string
}

func named[M any, P interface {
	*M
	forecast.Model
}](name string) namedModel {
	decode := func(values settings.Values) (forecast.Model, error) {
		model, err := settings.Pick[M](settings.WithDefaults(values, settings.Keys[M]()))
		return P(&model), err
	}
	return namedModel{name: name, keys: settings.Keys[M](), decode: decode}
}

// modelNamed returns the model that has one of the modelNames.
func modelNamed(name string) namedModel {
	return models[slices.IndexFunc(models, func(m namedModel) bool { return m.name == name })]
}

func modelNames() (names []string) {
	for _, m := range models {
		names = append(names, m.name)
	}
	slices.Sort(names)
	return names
}

// modelKeys lists each key of any model once. Where models share a key, the first by name gives its bounds, and all
// describe it. None has a default until its model is chosen.
func modelKeys() (keys []settings.Key) {
	for _, name := range modelNames() {
		for _, key := range modelNamed(name).keys {
			key.Auto = cmp.Or(key.Auto, key.Default)
			key.Default = ""
			i := slices.Index(settings.Names(keys), key.Name)
			if i < 0 {
				keys = append(keys, key)
				continue
			}
			if key.Doc != "" && key.Doc != keys[i].Doc {
				keys[i].Doc += " " + key.Doc
			}
			if key.Auto != keys[i].Auto {
				keys[i].Auto += "; " + key.Auto + " for " + name
			}
		}
	}
	return keys
}

// chooseModel fills in the model's name. A job that names none gets unet for a whole grid, and otherwise learned.
func (s *Settings) chooseModel(task *forecast.Task, declared forecast.Model) (forecast.Model, error) {
	switch {
	case declared != nil:
		return declared, nil
	case s.OwnModel != nil:
		return s.OwnModel, nil
	case s.Model == "" && task.Grid != nil:
		s.Model = "unet"
	case s.Model == "":
		s.Model = "learned"
		if err := s.checkNoKeysOf("gru"); err != nil {
			return nil, err
		}
	}
	return modelNamed(s.Model).decode(s.ModelValues)
}

// checkNoKeysOf refuses a key of another model, which the job's own would silently pass over.
func (s *Settings) checkNoKeysOf(other string) error {
	own := settings.Names(modelNamed(s.Model).keys)
	for _, key := range settings.Names(modelNamed(other).keys) {
		if s.ModelValues.Has(key) && !slices.Contains(own, key) {
			return fault.Invalidf("%s is not a setting of the default model, %s; add model=%s, or leave it out",
				key, s.Model, other)
		}
	}
	return nil
}

func (m namedModel) calledFor(key string) namedModel {
	m.clue = key
	return m
}

// declaredModel is nil unless the job's model names its own columns. It gives the columns their roles.
func (s *Settings) declaredModel(data *table.Table) (forecast.Model, error) {
	for _, m := range slices.Backward(models) {
		if m.clue == "" || s.OwnModel != nil || s.Model != m.name && (s.Model != "" || !s.ModelValues.Has(m.clue)) {
			continue
		}
		s.Model = m.name
		model, err := m.decode(s.ModelValues)
		if err != nil {
			return nil, err
		}
		roles, err := model.(forecast.Declared).Declare(s.Programs)
		if err != nil {
			return nil, err
		}
		return model, s.takeRoles(roles, data)
	}
	return nil, nil
}

package assimilate

import (
	"cmp"
	"slices"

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

// models are all that a job can name. One that names none gets the first that suits its task.
var models = []namedModel{
	named[field.Model]("unet"),
	named[learned.Model]("learned").yielding(),
	named[neural.Model]("gru"),
	named[linear.Model]("linear"),
	named[mechanistic.Model]("formula").calledFor("formula"),
	named[program.Model]("program").calledFor("forecaster"),
}

type namedModel struct {
	name   string
	keys   []settings.Key
	decode func(settings.Values) (forecast.Model, error)
	yields bool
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

func modelNames() (names []string) {
	for _, m := range models {
		names = append(names, m.name)
	}
	slices.Sort(names)
	return names
}

// modelKeys lists each once. Where models share a key, the first by name gives its bounds, and all describe it.
// None has a default until its model is chosen, since setting a key may choose one.
func modelKeys() (keys []settings.Key) {
	for _, name := range modelNames() {
		m := models[slices.IndexFunc(models, func(m namedModel) bool { return m.name == name })]
		for _, key := range m.keys {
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

// chooseModel fills in the model's name.
func (s *Settings) chooseModel(task *forecast.Task, declared forecast.Model) (model forecast.Model, err error) {
	if declared != nil {
		return declared, declared.Suits(task)
	}
	if s.OwnModel != nil {
		return s.OwnModel, s.OwnModel.Suits(task)
	}
	for _, m := range models {
		if s.Model != m.name && (s.Model != "" || m.clue != "" || m.yieldsTo(s.ModelValues)) {
			continue
		}
		model, err = m.decode(s.ModelValues)
		if err == nil {
			err = model.Suits(task)
		}
		if err == nil {
			s.Model = m.name
			break
		}
	}
	return model, err
}

// yielding returns a model that is not chosen for a job which sets another model's own keys.
func (m namedModel) yielding() namedModel {
	m.yields = true
	return m
}

func (m namedModel) yieldsTo(values settings.Values) bool {
	own := settings.Names(m.keys)
	return m.yields && slices.ContainsFunc(modelKeys(), func(key settings.Key) bool {
		return values.Has(key.Name) && !slices.Contains(own, key.Name)
	})
}

func (m namedModel) calledFor(key string) namedModel {
	m.clue = key
	return m
}

// declaredModel is nil unless the job's model names its own columns. It gives those their roles.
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

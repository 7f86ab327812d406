package smc

import (
	"cmp"
	"math"
)

// Size says how many particles there are, and how much work moves them. See package settings for the tags.
type Size struct {
	Islands     int     `json:"islands" min:"1" max:"64" default:"2" doc:"Independent samplers, pooled with equal weight."`
	Chains      int     `json:"chains" min:"1" max:"4096" auto:"2; 4 for santa; 16 for hmc and metropolis; 12 for learned; 1 for unet; 64 for program" doc:"Ancestors resampled at each stage (M)."`
	ChainLength int     `json:"chain_length" min:"2" max:"4096" auto:"16; 8 for santa and unet; 32 for hmc and metropolis, but 16 for learned and formula, and 4 for program" doc:"States kept from each chain (P). An island has M × P particles."`
	Thin        int     `json:"thin" min:"1" max:"10000" auto:"0.7 times the root of episode, and at least 3; 6 for santa; up to 3 for metropolis; 1 for hmc; for unet 3, or up to 50 if it is not carried" doc:"Kernel steps between kept states."`
	Batch       int     `json:"batch" min:"1" max:"65536" auto:"32; 8 for unet" doc:"Examples in a mini-batch (B), for a kernel that takes them."`
	ESSTarget   float64 `json:"ess_target" min:"0.01" max:"0.99" default:"0.5" doc:"The fraction of an island's particles to which each stage lowers the effective sample size."`
	MaxStages   int     `json:"max_stages" min:"1" max:"5000" auto:"16; 12 for unet, or 6 if it is not carried" doc:"The most stages in an episode, for a kernel on mini-batches. The first episode may have more."`
}

// Particles returns how many particles each island has.
func (s Size) Particles() int { return s.Chains * s.ChainLength }

// Or takes from another size whatever this one leaves at 0.
func (s Size) Or(other Size) Size {
	return Size{
		Islands:     cmp.Or(s.Islands, other.Islands),
		Chains:      cmp.Or(s.Chains, other.Chains),
		ChainLength: cmp.Or(s.ChainLength, other.ChainLength),
		Thin:        cmp.Or(s.Thin, other.Thin),
		Batch:       cmp.Or(s.Batch, other.Batch),
		ESSTarget:   cmp.Or(s.ESSTarget, other.ESSTarget),
		MaxStages:   cmp.Or(s.MaxStages, other.MaxStages),
	}
}

// Settings choose a kernel by its name, and give it a size.
type Settings struct {
	Kernel string `json:"kernel" enum:"preconditioned,hmc,santa,metropolis" auto:"hmc for learned and for a linear model of up to 64 parameters, metropolis for a forecaster with no gradient, else preconditioned" doc:"How particles move."`
	Size
	Friction      float64 `json:"friction" above:"0" max:"2" default:"0.2" doc:"The preconditioned kernel's friction in each step."`
	StepScale     float64 `json:"step_scale" above:"0" max:"10" default:"0.005" doc:"Its squared step, as a fraction of a weight's estimated posterior variance."`
	StepCurvature float64 `json:"step_curvature" above:"0" max:"4" default:"0.25" doc:"Its bound on the squared step times the top curvature."`
	CarrySteps    *int    `json:"carry_steps" min:"0" max:"1000000" auto:"0; up to 1,200 for unet" doc:"Under that kernel, the steps of Adam that carry each island in an episode, in at most 20 passes over the data."`
	CarryRate     float64 `json:"carry_rate" above:"0" max:"1" default:"0.003" doc:"Their highest learning rate."`
	Vary          string  `json:"vary" enum:"all,biases" auto:"all; biases for a unet that is carried" doc:"The weights in which a carried island's particles differ. They share the others."`
	Leapfrogs     int     `json:"leapfrogs" min:"1" max:"1000" auto:"3; 1 for learned" doc:"Leapfrog steps in one hmc proposal."`
	SantaRate     float64 `json:"santa_rate" above:"0" max:"1" default:"1e-8" doc:"The santa kernel's learning rate, eta."`
}

// Fill chooses what is left open. Where a loss has a gradient, exactness is only worth its cost if it is wanted.
func (s *Settings) Fill(episode int, hasGradient, wantsExact bool) {
	switch {
	case s.Kernel != "":
	case !hasGradient:
		s.Kernel = "metropolis"
	case wantsExact:
		s.Kernel = "hmc"
	default:
		s.Kernel = "preconditioned"
	}
	if s.Kernel != "preconditioned" || s.CarrySteps == nil {
		s.CarrySteps = new(0)
	}
	if *s.CarrySteps == 0 || s.Vary == "" {
		s.Vary = "all"
	}
	s.Leapfrogs = cmp.Or(s.Leapfrogs, 3)
	// A network learns by the length of its chains, and hardly by their number. An episode's stages grow with the root
	// of its steps. If each stage's chains do too, the work for a step is the same in episodes of any size.
	thin := max(3, int(0.7*math.Sqrt(float64(episode))))
	usual := map[string]Size{
		"preconditioned": {Chains: 2, ChainLength: 16, Thin: thin},
		"santa":          {Chains: 4, ChainLength: 8, Thin: 6},
		"hmc":            {Chains: 16, ChainLength: 32, Thin: 1},
		"metropolis":     {Chains: 16, ChainLength: 32, Thin: 3},
	}[s.Kernel]
	s.Size = s.Size.Or(usual).Or(Size{Islands: 2, Batch: 32, ESSTarget: 0.5, MaxStages: 16})
}

// NewKernel returns the kernel that the settings name.
func (s Settings) NewKernel() Kernel {
	switch s.Kernel {
	case "hmc":
		return HMC{Leapfrogs: s.Leapfrogs}
	case "metropolis":
		return Metropolis{}
	case "santa":
		return Santa{Rate: s.SantaRate}
	}
	return Preconditioned{Friction: s.Friction, StepScale: s.StepScale, StepCurvature: s.StepCurvature}
}

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/prequel/prequel/internal/fixture"
)

// installClient builds the wheel from a copy of its source, and installs it outside the checkout.
func installClient(t *testing.T, python string) (copied string) {
	folder := t.TempDir()
	copied = filepath.Join(folder, "source")
	Check(os.CopyFS(copied, os.DirFS("../python")))
	Execute(t, folder, python, "-m", "build", "--wheel", "--no-isolation", "--outdir", "wheels", copied)
	Execute(t, folder, python, "-m", "pip", "install", "--no-index", "--no-deps", "--target", "site",
		Must(filepath.Glob(filepath.Join(folder, "wheels", "*.whl")))[0])
	Must(os.Stat(filepath.Join(folder, "site", "prequel", "py.typed")))
	t.Setenv("PYTHONPATH", filepath.Join(folder, "site"))
	return copied
}

func TestThePythonClient(t *testing.T) {
	python := Python(t)
	source := installClient(t, python)
	t.Run("passes its own tests", func(t *testing.T) {
		t.Setenv("PREQUEL_PROGRAM", binary())
		Execute(t, filepath.Join(source, "tests"), python, "-m", "pytest", "--quiet", "--tb=short")
	})
	t.Run("passes them with the oldest versions that it declares", func(t *testing.T) {
		oldest := os.Getenv("TEST_OLDEST_PYTHON")
		if oldest == "" {
			t.Skip("TEST_OLDEST_PYTHON names no Python")
		}
		t.Setenv("PREQUEL_PROGRAM", binary())
		// With no index, pip can resolve the extra only if the installed versions are allowed.
		wheel := Must(filepath.Glob(filepath.Join(source, "..", "wheels", "*.whl")))[0]
		Execute(t, source, oldest, "-m", "pip", "install", "--dry-run", "--no-index", wheel+"[arviz]")
		Execute(t, filepath.Join(source, "tests"), oldest, "-m", "pytest", "--quiet", "--tb=short")
	})
	t.Run("prints what its page shows", func(t *testing.T) {
		c := newCluster(t, filepath.Join(t.TempDir(), "prequel.db"))
		c.serve()
		follow(t, "tasks/python.md", "python", c.address, python)
	})
	t.Run("prints what its tutorial shows, beside StatsForecast", func(t *testing.T) {
		follow(t, "tutorials/your-model.md", "python", "", python)
	})
}

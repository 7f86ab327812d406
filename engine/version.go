package engine

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/prequel/prequel/engine/internal/simd"
)

// Version is the program's version, as Go recorded it in the build. Where that names no commit,
// the executable's hash tells one build from another.
var Version = sync.OnceValue(func() string {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	if strings.HasPrefix(version, "v") && !strings.HasSuffix(version, "+dirty") {
		return version
	}
	path, _ := os.Executable() // Without one, Open fails.
	executable, err := os.Open(path)
	if err != nil {
		return version
	}
	defer func() { _ = executable.Close() }()
	hash := sha256.New()
	_, _ = io.Copy(hash, executable)
	return fmt.Sprintf("%s build %.6x", version, hash.Sum(nil))
})

// CodePath names the processor's kernels in use. Results differ between paths in their last bits.
func CodePath() string { return runtime.GOARCH + "/" + simd.Path() }

//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/prequel/prequel/internal/fixture"
)

// statusOf returns the status of a GET to an address under some Host, or 0 if nothing answers.
func statusOf(t *testing.T, address, host, path, token string) int {
	request := Must(http.NewRequestWithContext(t.Context(), "GET", "http://"+address+path, nil))
	request.Host = host
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	Check(reply.Body.Close())
	return reply.StatusCode
}

func TestANewServerTokenShutsEveryoneOut(t *testing.T) {
	c := newCluster(t, Database(t))
	server := c.serve()
	reader := call[struct{ Token string }](c, "POST", "/tokens", fields{"name": "Reports", "scope": "read"}).Token
	for _, restart := range []struct {
		token  string
		status int
	}{{"another", http.StatusUnauthorized}, {"secret", http.StatusOK}} {
		kill(server)
		server = c.serve("--token", restart.token)
		if status := statusOf(t, c.address, "", "/metrics", reader); status != restart.status {
			t.Errorf("under the token %q, a named one gets %d", restart.token, status)
		}
	}
}

func TestTheManualsNginxLogsNoToken(t *testing.T) {
	program, folder := Program(t, "nginx", "/usr/sbin/nginx"), t.TempDir()
	c, front := newCluster(t, filepath.Join(t.TempDir(), "prequel.db")), newCluster(t, "").address
	server := c.serve()
	site := strings.NewReplacer("443 ssl", front, "127.0.0.1:8080", c.address, "/var/log/nginx", folder).
		Replace(blocksOf("tasks/deploying.md", "nginx"))
	var paths string
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		paths += fmt.Sprintf("%s_temp_path %s;\n", kind, kind)
	}
	config := "daemon off; master_process off; pid nginx.pid; error_log error.log; events {}\n" +
		"http { access_log access.log;\n" + paths + site + "}"
	Check(os.WriteFile(filepath.Join(folder, "nginx.conf"), []byte(config), 0o600))
	proxy := exec.CommandContext(t.Context(), program, "-p", folder, "-c", "nginx.conf", "-e", "error.log")
	proxy.Stderr = t.Output()
	Check(proxy.Start())
	Eventually("nginx to start", func() bool { return statusOf(t, front, "", "/healthz", "") == http.StatusOK })

	visit := func(want int) {
		for _, path := range []string{"/shared?token=HUSH", "/login?token=HUSH", "/api/v1/jobs/a?share=HUSH"} {
			if status := statusOf(t, front, "", path, ""); status != want {
				t.Errorf("%s gives %d", path, status)
			}
		}
	}
	visit(http.StatusUnauthorized)
	kill(server)
	visit(http.StatusBadGateway)
	Check(proxy.Process.Signal(syscall.SIGQUIT))
	Check(proxy.Wait())
	var logs []byte
	for _, name := range Must(fs.Glob(os.DirFS(folder), "*.log")) {
		logs = append(logs, Must(os.ReadFile(filepath.Join(folder, name)))...)
	}
	if strings.Contains(string(logs), "HUSH") || !strings.Contains(string(logs), "GET /shared") {
		t.Errorf("the logs have:\n%s", logs)
	}
}

func TestComposePassesTheOperatorsSettingsOn(t *testing.T) {
	program, folder := os.Getenv("DOCKER_COMPOSE"), t.TempDir()
	if program == "" {
		t.Skip("DOCKER_COMPOSE names no program")
	}
	given := map[string]string{
		"PREQUEL_SMTP": "smtp://mail.example.org", "PREQUEL_MAIL_FROM": "prequel@example.org",
		"PREQUEL_ALLOW_SOURCE": "https://data.example.org/", "PREQUEL_ALLOW_WEBHOOK": "https://chat.example.org/",
		"PREQUEL_ALLOW_ORIGIN": "https://example.org", "PREQUEL_PUBLIC_URL": "https://forecasts.example.org",
	}
	variables := "POSTGRES_PASSWORD=a\nPREQUEL_ALLOW_HOST=intranet\n"
	for name, value := range given {
		variables += name + "=" + value + "\n"
	}
	Check(os.WriteFile(filepath.Join(folder, ".env"), []byte(variables), 0o600))
	Check(os.WriteFile(filepath.Join(folder, "compose.yaml"), Must(os.ReadFile("../compose.yaml")), 0o600))
	command := exec.CommandContext(t.Context(), program, "--project-name", "prequel", "config", "--format", "json")
	command.Dir, command.Stderr = folder, t.Output()
	var project struct {
		Services map[string]struct{ Environment map[string]*string }
	}
	Check(json.Unmarshal(Must(command.Output()), &project))
	for _, service := range []string{"server", "worker"} {
		for name, want := range given {
			if got := project.Services[service].Environment[name]; got == nil || *got != want {
				t.Errorf("the %s lacks %s", service, name)
			}
		}
	}

	for name, value := range project.Services["server"].Environment {
		if value != nil {
			t.Setenv(name, *value)
		}
	}
	c := newCluster(t, filepath.Join(folder, "prequel.db"))
	c.serve()
	for host, want := range map[string]int{"server": 200, "intranet": 200, "other": 403} {
		if status := statusOf(t, c.address, net.JoinHostPort(host, "8080"), "/metrics", "secret"); status != want {
			t.Errorf("the host %s gets %d", host, status)
		}
	}
}

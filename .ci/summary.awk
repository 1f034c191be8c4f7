# Shortens the output of `go test -v` to failures, skips and a line for each package.
function forget(name,  i) { for (i = 1; i <= count[name]; i++) delete said[name, i]; delete count[name] }
function show(name,  i) { for (i = 1; i <= count[name]; i++) print said[name, i] }
/^=== (RUN|CONT|NAME|PAUSE) / { test = $3; next }
/^ *--- PASS: / { passed++; forget($3); next }
/^ *--- SKIP: / { skipped++; print; show($3); forget($3); next }
/^ *--- FAIL: / { failed++; print; show($3); forget($3); next }
/^(PASS|FAIL)$/ || /^\?/ { next }
/^(ok|FAIL)[ \t]/ {
  # What is left belongs to a test that never ended: a panic, a time-out or a build error.
  if ($1 == "FAIL") for (name in count) show(name)
  split("", said); split("", count); test = ""; print; next
}
count[test] < 500 { said[test, ++count[test]] = substr($0, 1, 2000) }
END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }

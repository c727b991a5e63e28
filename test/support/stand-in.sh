# The front of the stand-in for `claude`. Node is slow to start, so the shell gives the version and the fixed replies.
[ "$1" = --version ] && exec /bin/cat "$STAND_IN/version"
[ "$1" = auth ] && exec node "$player" "$@"

call="$STAND_IN/calls/$$"
/bin/cat >"$call.user"
{ read -r _; read -r label who; } <"$call.user"
reply="$STAND_IN/fixed/$who"
[ -e "$reply" ] || reply="$STAND_IN/fixed/*"
[ "$label" = Reviewer: ] && [ -s "$reply" ] || exec node "$player" "$@" <"$call.user"

for arg; do
  [ "$previous" = --system-prompt-file ] && system=$arg
  previous=$arg
done
{ /bin/cat "$system"; printf '\0'; printf '%s\0' "$PWD" "$#" "$@"; /usr/bin/env -0; } >"$call.shell"
echo "$$ $who" >>"$STAND_IN/calls/order"
read -r result <"$reply"
printf '%s\n' "$result"

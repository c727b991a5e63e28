# Named sets of regular expressions, used as `$name` in a `lines` condition.
# Rules with `net: true` compare the matched text between the two sides of a change. So a pattern matches just the
# part that matters (`escap`, not `escapeHtml(name)`), and looks around for the rest. A pattern that only looks ahead,
# `(?=throw|raise)`, matches no text: its alternatives are counted together, and one may stand in for another.
version: 1

patterns:
  # Lines that do nothing
  comments:
    - '^\s*(?://|#(?!\w+\s*[=(]|define\b)|/\*(?!.*\*/\s*\w)|\*(?:\s|/|$)|-- |<!--(?!.*-->\s*\S)|"""|:\w+[\w ]*: |(?:[\])};,] ?)*$)'
    # A sentence, as in a docstring
    - '^\s*(?!(?:if|elif|unless|while|for|return|raise|assert|not|and|or|export|public|private|SELECT|DELETE)\b)[A-Za-z]+,?(?: [a-z]+,?){2} [a-z]+\b[^=;{]*$'
  imports:
    - '^\s*(?:import\s[^;]*;?$|from \S+ import |(?:export .*|\}) from [''"]|require(?:_relative)? [''"]|(?:use|using) [\w:.\\]+(?:;|\{)|package [\w.]+;?$)'
    - '^\s*(?:(?:const|let|var) [^=]+= require\([''"][^''"]+[''"]\)[\w.]*;?|(?:[\w.] )?"[\w./-]+"|(?:type )?\w+,)$'
  logging:
    - '^\s*(?:(?:console|log|logger|logging)\.\w+\(|fmt\.Print|print\(|puts |debug\()'

  # Weak signs of a lost check
  outside-input:
    - '(?i)url|uri\b|path|filename|host|origin\b|header|cookie|token|secret|passw|session|\buser|query|params|\breq\b|html|xml|decod|buffer|socket|cmd|shell|sql|trust|safe|limit|signat|crypt|auth(?!or\b)|send\(|file\.open'
  steps:
    # A call; then an argument; then an assignment to something that exists
    - '(?=\w\()'
    - '(?=, ?\S)'
    - '^(?=\s*[\w.@\[\]]+ [-+|&]?= )'
  input-handling:
    # Cleaning, inspecting and copying a value
    - '(?i)(?:replace|sub|trim|strip|split|with|prefix|suffix|code|lower|fold|\babs|resolve|filter|clean|clear|copy|freeze|remove|reset|\bis_?[a-z])\w{0,12}(?=[(?!])|\b(?:typeof|instanceof|isinstance|delete|defer)\b'
    # A separator, a switch, a bound, a decorator or an error listener
    - '(?<=[''"])[-./\\@:#%]{1,4}(?=[''"])|(?<=[:=] ?)(?:[tT]rue|[fF]alse)\b| [<>]=? |[-+] ?1\b|^\s*(?:@\w+|before_action)|\([''"]error'
  conditions:
    - '(?=\b(?:if|elif|elsif|unless|while|case|when)\b|&&|\|\|| (?:and|or|\?\??) |[?&]\.)'
    - '(?=\b(?:catch|except(?! ImportError)|rescue|recover)\b)|\.R?Lock\('
  refusals:
    - '(?=\b(?:throw|raise|abort|reject|destroy)\b|\berrors\.New|\.Errorf|\bErr[A-Z]|\bhttp\.Error)|\b(?:assert|panic)\b'
  validation:
    - "(?i)valid|verif|check(?!ing|out)|ensure|allow|forbid|deny|blocked|illegal|reserved|strict|safe|normali[sz]|canonical|hasOwn"
  limits:
    - '(?i)max(?:\w{0,30}\s*[:=]\s*\d[\d *<_]*)?|limit|depth|timeout|deadline|too.?(?:large|long|many|big|deep)|overflow|exceed|\bmin\('
  file-paths:
    - '(?i)normpath|abspath|is_?abs|basename|relative_to|path\.(?:base|rel|relative|resolve|sep)\b|expand_path|symlink|lstat|chmod|umask'
  requests:
    - '(?i)redirect|origin(?!al)|refer+er|hostname|scheme|protocol|proxy|userinfo|credential|cookie|content.(?:type|length|disposition)|transfer.encoding|x-forwarded|\\r|\\0|\\x00'

  # Defences, by weakness class
  regular-expressions:
    # A literal; then a call that takes one; then the syntax itself, for patterns kept in strings
    - '/(?<=(?:^|[=(,:!&|?~\[]|return|when|if|unless)\s*/)(?![*/>])(?=[^/]*[\\\[*+^$|])(?:\\.|[^/\\])+/[dgimnosuxy]*(?!\w)'
    - '(?<=\bre\.\w{3,9}\(|RegExp\(|Regexp\.new\(|Compile\()[rb]{0,2}[''"`][^''"`]+|%r[{(!].+'
    - '(?:\(\?[:=!<P]|\\[sdwSDW][*+{]|\[\^|\[(?:a-[fz]|A-[FZ]|0-9)|\.[*+][?)$])[^''"`/]*'
  escaping:
    - '(?i)escap|saniti[sz]|purify|scrub|redact|(?:\b|_|shell)quote(?=(?:_\w+|Meta|Ident\w*)?\()|shlex|shellwords|encodeUR|htmlspecial|format_html|textContent|&(?:lt|amp|quot|#x?\d+);|javascript:|safe_?load|literal_eval|defusedxml|execFile|PreparedStatement'
    # The format verb that quotes a value in Go and the shell, but not Ruby's `%q(text)`
    - '%q(?![({\[<|/!])'
  path-checks:
    - '(?i)realpath|common(?:path|prefix)|path\.(?:clean|normalize|isLocal)\b|cleanpath|(?:safe|secure)_?(?:join|filename)|EvalSymlinks|nofollow|traversal|mk[sd]temp|\b0o?[67]00\b|[''"]\.\.[/\\]*[''"]'
  prototype-checks:
    - '__proto__|[''"](?:constructor|prototype)[''"]|Object\.create\(null|[pP]ollut'
  access-control:
    - "(?i)authori[sz]|authenticat|(?:require|check|with|is)_?auth(?!or)|permission|permit|privileg|is_?(?:admin|staff|superuser|owner)|has_?role|(?:login|member|admin)_required|forbidden|(?:allow|deny|block|white|black)_?list|trusted|unsafe|dangerous|sensitive(?<!case.?(?:in)?sensitive)|rate_?limit"
  browser-defences:
    - '(?i)[cx]srf|xss|same_?(?:site|origin)|http_?only|\bsecure\b|content.security|x-frame|nosniff|noopener|access-control-|loopback|sandbox'
  cryptography:
    - '(?i)timing_?safe|constant_?time|compare_digest|secure_?(?:compare|random)|random_?(?:bytes|values|uuid)|urandom|\bsecrets\.|hmac|bcrypt|argon2|pbkdf2|encrypt|nonce|\bverify\w*\(|x509|\btls\.'

  # Dangerous things to add
  weak-cryptography:
    - '(?i)\b(?:md5|sha1|rc4|3?des|ecb)\b|Math\.random|\brandom\.(?:random|choice|randint)|\brand\.Intn?\b|createCipher\(|pseudoRandom'
  nested-repetition:
    - '[\])wsdWSD.][*+]\)[*+](?![ \d])'
  unsafe-settings:
    - '(?i)(?:verify\w*|rejectUnauthorized|check_hostname|autoescape|secure|httponly)[''"]?\s*[:=]>?\s*false|InsecureSkipVerify|(?:CERT|VERIFY)_NONE|csrf_exempt|permit!|skip_before_action|Allow-Origin|\b0o?(?:777|666)\b|\b0\.0\.0\.0|resolve_entities|\bnoent\b|pull_request_target'
  execution:
    - '(?<![.\w])(?:eval|exec|system|spawn)\(|\b(?:execSync|child_process|(?:cp|shell)\.exec|new Function|runIn\w*Context|os\.system|[pP]open|subprocess\.(?:run|call|check_output)|exec\.Command|Open3|(?:instance|class|module)_eval|constantize|getRuntime)|shell\s*[:=]\s*[tT]rue|%x[({]|(?:^|[=(])\s*`(?=[^`]*#\{)|\$\{\{ github\.event'
    # Deserialisers that can build any object
    - '\b(?:pickle|marshal|Marshal|yaml|YAML|JSON|dill|torch)\.(?:unsafe_)?load|unserialize|ObjectInputStream|\bnew Buffer\(|allocUnsafe'
  queries:
    # SQL with a value spliced in
    - '\b(?:SELECT|INSERT INTO|UPDATE|DELETE FROM|WHERE|ORDER BY)\b(?=.{0,200}(?:[$#]\{|\{\w+\}|[''"] ?(?:\+|% )|%[vd]|''%s))|\b(?:where|order|raw|execute|query)\((?=f[''"]|[''"`][^''"`]*[''"]?[$#]\{)|Sprintf\("(?:SELECT|UPDATE|DELETE)'
  raw-markup:
    - '(?:inner|outer|Inner|Adjacent)HTML|document\.write|\.html\((?!\))|v-html|\{@html|html_safe|mark_safe|\bMarkup\(|template\.HTML\(|render_template_string|\|\s*(?:safe|raw)\b|<%(?:-|==|= raw)|\{\{\{ ?\w+ ?\}\}\}'
    # A tag with a value spliced in
    - '<(?<=[''"`][^''"`]{1,80})(?=(?:a|div|span|p|li|td|img|h\d|title|input|script)\b[^#$]{0,200}(?:[$#]\{|%s|[''"] ?\+ ?\w))'
  file-and-url-sinks:
    - 'extractall|sendFile|send_file|ServeFile|mktemp\(|[''"]/tmp/|(?:Kernel|URI)\.open|\bIO\.read|(?:[rR]edirect(?:_to)?|[jJ]oin|open|fetch|readFile\w*)(?=[( ].{0,80}\b(?:req\.|request\.|params\[|r\.URL))'
  decoding:
    # What was checked is no longer what is used
    - "(?i)unescape|unquote|decodeURI|url_?decode"
  attacks:
    - '(?i)\bCVE-\d|GHSA-|xss|redos|[cs]srf|pollut|__proto__|traversal|injection|smuggl|malicious|attack|exploit|vulnerab|\bevil|etc/passwd|alert\(1'

  # Performance
  costly-calls:
    - '\b(?:readFile|writeFile|readdir|exec|spawn|pbkdf2|scrypt|gzip)Sync|\b[sS]leep\(|ReadAll\(|\.readlines\(|\.fetchall\(|JSON\.parse\(JSON|[dD]eep(?:copy|Clone)|cloneDeep|setInterval|\bSELECT \*|\.objects\.(?:all|get|filter)\(|\.(?:find(?:All|Many|One|Unique|ById|_by)|[qQ]uery(?:Row)?)\(|\.all\.\w|\.pop\(0\)'
    # A search, a wait or a copy on each turn of a loop
    - '(?:\bfor|\.(?:map|filter|forEach|some|every|reduce|each|select))\b(?=.{0,120}(?:\.(?:find|findIndex|filter|some|includes|indexOf|index|count)\(|\.include\?|[ (]await (?!\()|[\[{] ?\.\.\.acc))'
  speed-ups:
    - '(?i)cache|memo(?!ry)|debounce|throttle|batch|bulk_|paginat|prefetch|preload|select_related|eager_load|find_each|\.includes\(:|pool|Promise\.all|\.gather\(|WaitGroup|new (?:Set|Map)\b|Builder\b(?<=strings?\.?Builder)|bufio|create\w{4,5}Stream|add_index|db_index|CREATE INDEX|\bLIMIT \d'

  # Manifests
  dependencies:
    # JSON, TOML and YAML: a name with a version or a source
    - '"[@\w./-]+"\s*:\s*"(?:[~^<>=v ]*\d[^"]*|\*|latest|next|(?:npm|jsr|git|github|git\+\w+|https?|file):[^"]*|[\w-]+/[\w.-]+#[^"]+)"|^\s*[\w.-]+\s*(?:=\s*(?:"[~^<>=]*[\d*]|\{.*\b(?:version|git|module)\b)|: \^\d|(?:[<>]|[=~]=)=?\s*\d).*'
    # Python's lists, go.mod, Ruby, Maven, Gradle, NuGet, Elixir and Swift
    - '[''"][\w.\[\],-]+ ?[<>=~]=? ?\d[^''"]*|^\s*"[\w.\[\]-]+"(?=,?$)|(?:dependencies|install_requires) ?= ?\[.+|(?<!\S)[\w./-]+ v\d+\.\S+|^replace .+|(?:^\s*(?:gem|pod)|_dependency)[ (].+|<(?:artifactId>|PackageReference |PackageVersion ).+|[''"][\w.-]+:[\w.-]+:[^''"]+|\{:\w+, "[~>].+|\.package\(.+'
  own-metadata:
    - '^\s*"?(?:version|node|npm|yarn|pnpm|php|python|sdk|url|homepage|bugs|repository|funding|\$schema|description|edition|(?:rust|target|python)[-_]version|requires-python|python_requires|minversion|versionName)"?\s*[:=]'
  install-scripts:
    - '"(?:preinstall|install|postinstall|prepare)"\s*:\s*"(?:\\.|[^"\\])*'
  license-fields:
    - '(?i)\blicen[sc]es?"?\s*[:=]\s*[^,]+|License :: [^''"]+|<licenses?>|<PackageLicense.+'
  license-notices:
    # Without the years, which change by themselves
    - '(?i)SPDX-License-Identifier.*|licen[sc]ed? (?:under|to)\b.*|\w+ Licen[sc]e\b.*|all rights reserved|(?<=copyright[ (c)\u00a9\d,-]{1,60})(?!c\))[a-z].*'

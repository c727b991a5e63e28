# What every built-in policy shares: the reviewers, the path sets, what is left out, and the core of the gate.
version: 1

paths:
  source:
    - "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,astro,py,pyi,rb,erb,rake,php,pl,pm,lua,r,R,jl,go,rs,zig,java,jsp,kt,kts,scala,groovy,gradle,clj,cs,cshtml,razor,fs,vb,swift,m,mm,dart,c,h,cc,cpp,cxx,hh,hpp,ex,exs,erl,hs,ml,sol,sh,bash,zsh,ps1,bat,cmd,sql,tf}"
    - "*.{nim,cr,elm,purs,gleam,cljs,cljc,el,lisp,scm,rkt,tcl,vim,fish,awk,psm1,nix,cmake,mk,cu,hxx,asm,S,f90,pas,adb,sv,vhd,hrl,mli,fsx,gd}"
    - "{Dockerfile,Makefile,Jenkinsfile,Rakefile,CMakeLists.txt}"
    - .github/workflows/
  # What `lines` rules read: code and templates that ship.
  code:
    - $source
    - "*.{html,htm,ejs,hbs,mustache,pug,njk,twig,jinja,jinja2,j2,haml,slim,liquid,tmpl,gohtml,coffee,pyx,ipynb}"
    - "!$tests"
    - "!/{dist,vendor}/"
    - "!node_modules/"
    - "!*.{d.ts,pyi,min.js}"
  doc-files:
    - "{README,Readme,CHANGES,Changes,CHANGELOG,ChangeLog,NEWS,HISTORY,AUTHORS,CONTRIBUTORS,CONTRIBUTING,MAINTAINERS,THANKS,CREDITS,TODO,FAQ,INSTALL,UPGRADING}"
    # Those names are files. A folder called Changes holds code.
    - "!{README,Readme,CHANGES,Changes,CHANGELOG,ChangeLog,NEWS,HISTORY,AUTHORS,CONTRIBUTORS,CONTRIBUTING,MAINTAINERS,THANKS,CREDITS,TODO,FAQ,INSTALL,UPGRADING}/"
    - "(?i)*{readme,changes,changelog,release-notes,release_notes}.txt"
    - "{NEWS,HISTORY,AUTHORS,CONTRIBUTORS,CONTRIBUTING,THANKS,CREDITS,TODO,FAQ,INSTALL,UPGRADING}.txt"
    - "(?i)**/{doc,docs}/**/*.{txt,png,jpg,jpeg,gif,webp}"
    - "!(?i){*requirements*,*constraints*,CMakeLists,robots,runtime}.txt"
    - "!$requirements"
    # Forms, credits and manual pages
    - "{.mailmap,CITATION.cff,.github/FUNDING.yml}"
    - ".github/ISSUE_TEMPLATE/*.{yml,yaml}"
    - "**/{man,doc,docs}/**/*.{1,5,7,8}"
    - "(?i)*.{md,markdown,rst,adoc,asciidoc,rdoc,textile}"
  manifests:
    - "{package.json,composer.json,deno.json,pyproject.toml,setup.py,setup.cfg,Pipfile,go.mod,Cargo.toml,Gemfile,pom.xml,libs.versions.toml,Directory.Packages.props,pubspec.yaml,mix.exs,Podfile,Package.swift}"
    - "*.{gemspec,gradle,gradle.kts,csproj,fsproj}"
    - $requirements
  requirements: ["*requirements*.{txt,in}", "**/requirements/*.{txt,in}"]
  ui:
    - "(?i){ui,frontend}/"
    - "*.{tsx,jsx,vue,svelte,astro,html,htm,css,scss,sass,less,styl,erb,hbs,ejs,twig,cshtml,razor,xaml,storyboard,xib}"
  security:
    [
      word:auth,
      word:authn,
      word:authz,
      word:oauth,
      word:oauth2,
      word:authenticate,
      word:authentication,
      word:authenticator,
      word:authorize,
      word:authorise,
      word:authorizer,
      word:authorization,
      word:authorisation,
      word:permission,
      word:security,
      word:rbac,
      word:acl,
      word:sso,
      word:jwt,
      word:login,
      word:credential,
      word:password,
    ]
  payments: [word:payment, word:billing, word:checkout, word:invoice]
  tests:
    - "*.{test,spec}.*"
    - "*_{test,tests,unittest}.*"
    - "*{-test,-spec,.cy,.e2e}.{js,jsx,mjs,cjs,ts,tsx}"
    - "*[a-z0-9]Test{,s}.{js,jsx,mjs,cjs,ts,tsx,c,cc,cpp,cxx,mm,py,rb,dart}"
    - "*[a-z0-9]Spec.{js,jsx,mjs,cjs,ts,tsx,kt,swift,php}"
    # An A/B test and a specification are code.
    - "!(?i){ab,openapi,swagger,pod}{,-}{test,tests,spec}.*"
    - "*_spec.{rb,cr,lua,js,ts}"
    - "test_*.{py,rb,c,cc,cpp}"
    - "{conftest.py,tests.py,tests.rs,test.js,test.mjs,test.ts}"
    - "*{Test,Tests,TestCase}.{java,kt,scala,groovy,cs,fs,vb,swift,php,m}"
    - "*Spec.{scala,groovy}"
    - "Test[A-Z]*.java"
    - "*[a-z]IT.java"
    - "(?i){test,tests,__tests__,__mocks__,testdata}/"
    - "*.{Test,Tests,UnitTests,IntegrationTests}/"
    - "**/spec/**/*.{rb,js,ts,lua}"
  algorithms: [
      # Names that are written as one word, such as quicksort.c
      "(?i)*{sort,sorts,sorter,sorting,search,searcher,optimizer,optimiser}{.,_,-}*",
      "!(?i){resort,assort,consort,*research,elasticsearch,opensearch}*",
      word:sort,
      word:sorter,
      word:search,
      word:optimize,
      word:optimise,
      word:optimizer,
      word:optimization,
      word:optimisation,
      word:process,
      word:processor,
      word:algorithm,
    ]
  legal:
    - "(?i){license,licence,licenses,notice,notices,copying,copyright,patents,unlicense,eula,privacy,terms,tos}"
    - "(?i){license,licence,notice,copying,copyright,patents,eula,privacy,terms,tos}{.,-,_}*"
    - "(?i)third{-,_,}party{-,_,}{notice,license,licence}*"
    # terms.py and Notice.tsx are code; a page with a document's full name is the document.
    - "!$source"
    - "!*.{css,scss,less,svg,png}"
    - "(?i)privacy{-,_,}policy*"
    - "(?i)terms{-,_,}of{-,_,}{service,use}*"
  instructions:
    - "(?i){CLAUDE,CLAUDE.local,AGENTS,GEMINI,SKILL,copilot-instructions}.md"
    - REVIEW.md
    - "*.{prompt,instructions}.md"
    - "**/.claude/{agents,commands,rules,skills,hooks,output-styles}/"
    - "**/.claude/settings*.json"
    - "{.cursor,.windsurf,.clinerules,.cursorrules,.windsurfrules,.mcp.json}"
    - "(?i){.reviewrc,.reviewrc.*}"
    - "(?i)/.config/reviewrc.*"
    - $policy-files
  # Not $policy-files, which also holds scripts, package.json and whatever a reviewer is given as context.
  own-config:
    - "{.reviewrc,.reviewrc.yaml,.reviewrc.yml,.reviewrc.json,.reviewrc.lock}"
    - /.config/reviewrc.yaml
    - "!{.reviewrc,.reviewrc.*,reviewrc.yaml}/"
  api:
    - "(?i){api,apis}/"
    - "(?i){openapi,swagger}*.{yaml,yml,json}"
    - "*.{proto,graphql,gql,d.ts}"
    - "(?i)api.*"
    - "**/include/**/*.{h,hpp}"
  schema: [word:schema, word:migration, "!$doc-files", "!*.{mdx,html}", "**/db/migrate/", "*.{sql,prisma,avsc}"]
  lockfiles:
    - "{package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-lock.yaml,bun.lock,deno.lock,Cargo.lock,go.sum,Gemfile.lock,poetry.lock,Pipfile.lock,uv.lock,pdm.lock,composer.lock,packages.lock.json,gradle.lockfile,mix.lock,pubspec.lock,Podfile.lock,Package.resolved,flake.lock}"
    # Those names are files. A folder with such a name holds code.
    - "!*.{json,yaml,lock,sum,lockfile,resolved}/"

ignore:
  - id: lock-files
    files: [$lockfiles]
    summaryFor: [security]
  # A folder's name counts only at the root or beside a package manifest. Elsewhere the folder is somebody's code.
  - id: generated
    perPackage: true
    files:
      - /{dist,__generated__}/
      - "*.{min.js,min.css,js.map,css.map,pb.go,pb.cc,pb.h,g.dart,g.cs,Designer.cs}"
      - "*_pb2{,_grpc}.py"
      - "*.generated.*"
      # In invoice.generated.event.ts the word is part of a name that a person chose.
      - "!*.generated.*.*"
      - "*.generated.d.ts"
  - id: vendored
    perPackage: true
    files: ["/{vendor,node_modules,third_party,third-party,Pods}/", "/.yarn/{releases,cache}/"]
  - id: linguist-generated
    generated: true
    files: ["!.gitattributes", "!$instructions"]
  # A source file is shown whatever its bytes are, or a few NULs in a comment would hide it.
  - id: binary
    binary: true
    files: ["!$source"]

reviewers:
  requirements:
    prompt: reviewers/requirements.md
    judgesMessages: true
  architect:
    prompt: reviewers/architect.md
    files: [$api, $schema]
    notPicked: No structural or API changes
  security:
    prompt: reviewers/security.md
    files: [$security, $payments, $api, $instructions]
    notPicked: No security-sensitive words, files or lines
  quality:
    prompt: reviewers/quality.md
    notPicked: No code whose quality needs a second look
  tester:
    prompt: reviewers/tester.md
    files: [$tests]
    notPicked: No tests or behaviour changed
  performance:
    prompt: reviewers/performance.md
    files: [$algorithms]
    notPicked: No performance-sensitive files or lines
  ux:
    prompt: reviewers/ux.md
    files: [$ui]
    notPicked: No UI changes
  accessibility:
    prompt: reviewers/accessibility.md
    files: [$ui]
    notPicked: No rule asks for it (ux covers accessibility too)
  sales:
    prompt: reviewers/sales.md
    notPicked: No commercial focus in a version plan
  marketing:
    prompt: reviewers/marketing.md
    files: ["*.md", $api]
    notPicked: No public-facing changes
  legal:
    prompt: reviewers/legal.md
    files: [$legal]
    notPicked: No licensing or compliance keywords

languages:
  typescript: { files: ["*.{ts,tsx,mts,cts,js,jsx,mjs,cjs,vue,svelte,astro}"], notes: languages/typescript.md }
  python: { files: ["*.{py,pyi}"], notes: languages/python.md }
  java: { files: ["*.java"], notes: languages/java.md }
  go: { files: ["*.go"], notes: languages/go.md }
  rust: { files: ["*.rs"], notes: languages/rust.md }
  cpp: { files: ["*.{c,h,cc,cpp,cxx,hh,hpp}"], notes: languages/cpp.md }
  csharp: { files: ["*.cs"], notes: languages/csharp.md }
  ruby: { files: ["*.{rb,rake,erb,gemspec}", Rakefile], notes: languages/ruby.md }
  php: { files: ["*.{php,phtml}"], notes: languages/php.md }
  kotlin: { files: ["*.{kt,kts}"], notes: languages/kotlin.md }
  shell: { files: ["*.{sh,bash,zsh}"], notes: languages/shell.md }
  sql: { files: ["*.sql"], notes: languages/sql.md }

gate:
  - { id: no-verdict, when: { anyVerdict: [MISSING] }, outcome: block }
  - { id: rejected, when: { anyVerdict: [REJECT] }, outcome: block }
  - { id: critical, when: { minFindings: { critical: 1 } }, outcome: block }
  - { id: some-high, when: { minFindings: { high: 1 } }, outcome: warn }

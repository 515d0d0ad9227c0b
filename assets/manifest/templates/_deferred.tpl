{{- /*
Reads what only Terraform knows, with the checks that synth makes on text. fromYaml is kubectl's own parser. No message
quotes a value, as it may be secret. Each template adds to `.found`, a dict with `objects`, `numbers` and `seen`.
*/}}

{{- define "deferred" }}
{{- range $index, $object := .Values.deferredObjects }}
{{- include "deferred.add" (dict "found" $.found "object" $object "where" (printf "Object %d" (add1 $index))) }}
{{- end }}
{{- range .Values.deferredYaml }}
{{- $before := len $.found.objects }}
{{- $source := .source }}
{{- $text := regexReplaceAll "(?m)^\\x{FEFF}" (regexReplaceAll "\r\n?" (.text | default "") "\n") "" }}
{{- range $index, $document := regexSplit "(?m)^---(\\s|$)" (printf "%s\n" (trimSuffix "\n" $text)) -1 }}
{{- $number := add $index (ternary 0 1 (hasPrefix "---" $text)) }}
{{- include "deferred.read" (dict "found" $.found "text" $document "where" (printf "Document %d of %s" $number $source)) }}
{{- end }}
{{- if and (not .mayBeEmpty) (eq $before (len $.found.objects)) }}
{{- fail (printf "%s holds no object. If it is from a failed export, a deploy would delete all that it held. Check where it comes from. If it may be empty, also pass objects: []." $source) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "deferred.read" }}
{{- $text := .text }}
{{- /* fromYaml rounds long integers, so short ones stand in for them, in strings too, until the object is printed. */}}
{{- if regexMatch "[0-9]{16}" $text }}
{{- range regexFindAll "[\\w.\\\\]*[0-9]{16}[\\w.]*" $text -1 | uniq }}
{{- if regexMatch "^[1-9][0-9]+$" . }}
{{- $short := printf "738194620%06d" (len $.found.numbers) }}
{{- $_ := set $.found.numbers $short . }}
{{- $pattern := printf "(^|[^\\w.\\\\])%s($|[^\\w.])" . }}
{{- /* Twice, as two neighbours share a separator. */}}
{{- range until 2 }}{{ $text = regexReplaceAll $pattern $text (printf "${1}%s${2}" $short) }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- $object := fromYaml $text }}
{{- $error := $object.Error }}
{{- /* The parser ignores whatever follows a JSON object or "...". Below a key, that is an error. */}}
{{- if and (not $error) (regexMatch "(?m)^(\\{|\\.\\.\\.)" $text) }}
{{- $error = (fromYaml (printf "key:\n%s" (indent 1 (regexReplaceAll "(?m)^\\.\\.\\.(\\s|#.*)*\\z" $text "")))).Error }}
{{- end }}
{{- if $error }}
{{- fail (printf "%s is not one valid YAML object (at its %s). Correct it, and put --- between objects." .where (regexFind "line [0-9]+" (toString $error) | default "start")) }}
{{- end }}
{{- if regexMatch "[\\s\\[,][-+]?(0[xXoObB][0-9a-fA-F_]{14,}|0[0-7]{18,}|[0-9]+_[0-9_]{15,})" $text }}
{{- if regexMatch "[^.0-9][0-9]{16}" (regexReplaceAll "\"(\\\\.|[^\"\\\\])*\"" (toJson $object) "") }}
{{- fail (printf "%s has a long integer that would be rounded. Write it in decimal digits alone." .where) }}
{{- end }}
{{- end }}
{{- if $object }}{{ include "deferred.add" (dict "found" .found "object" $object "where" .where) }}{{ end }}
{{- end }}

{{- define "deferred.add" }}
{{- $object := ternary .object dict (kindIs "map" .object) }}
{{- $metadata := ternary $object.metadata dict (kindIs "map" $object.metadata) }}
{{- if and (hasSuffix "List" (toString $object.kind)) (kindIs "slice" $object.items) }}
{{- range $object.items }}{{ include "deferred.add" (dict "found" $.found "object" . "where" $.where) }}{{ end }}
{{- else if not (and $object.apiVersion $object.kind $metadata.name) }}
{{- fail (printf "%s has no apiVersion, kind or metadata.name. Give each object all three." .where) }}
{{- else if hasKey ($metadata.annotations | default dict) "helm.sh/hook" }}
{{- fail (printf "%s (%s) is a Helm hook, and a Manifest runs none. Remove the annotation, or install the chart that it came from with HelmChart." .where $object.kind) }}
{{- else }}
{{- $key := toJson (list (dir $object.apiVersion) $object.kind ($metadata.namespace | default .found.namespace) $metadata.name) }}
{{- if hasKey .found.seen $key }}
{{- fail (printf "%s (%s) repeats the name %s. Keep only one of the two." .where $object.kind $metadata.name) }}
{{- end }}
{{- $_ := set .found.seen $key true }}
{{- $_ := set .found "objects" (append .found.objects $object) }}
{{- end }}
{{- end }}

{{- /* Prints `.object` as JSON. Helm's values cannot hold a long integer, so synth wraps its digits in a map. */}}
{{- define "exact" }}
{{- $json := regexReplaceAll "\\{\"kube-lifecycle/integer\":\"(-?[0-9]+)\"\\}" (toJson .object) "${1}" }}
{{- range $short, $long := .numbers }}{{ $json = replace $short $long $json }}{{ end }}
{{- /* YAML folds or refuses these, and toJson leaves them as they are. */}}
{{- range regexFindAll "[\\x{7f}-\\x{9f}]" $json -1 | uniq }}
{{- $json = replace . (printf "\\u00%s" (printf "%x" . | trunc -2)) $json }}
{{- end }}
{{- $json }}
{{- end }}

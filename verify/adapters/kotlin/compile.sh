# Builds the Kotlin in $here/src, for a script that has read common.sh.
compiler=2.3.21
need java "a JDK, 17 or later"

# fetch FOLDER GROUP:ARTIFACT:VERSION...
fetch() {
    folder=$1
    shift
    cat >"$work/pom.xml" <<POM
<project><modelVersion>4.0.0</modelVersion>
<groupId>jobtree</groupId><artifactId>adapter</artifactId><version>1</version><dependencies>
$(printf '%s\n' "$@" | awk -F: '{ print "<dependency><groupId>" $1 "</groupId><artifactId>" $2 "</artifactId><version>" $3 "</version></dependency>" }')
</dependencies></project>
POM
    step "Fetching $1" mvn --quiet --batch-mode -Dstyle.color=never --file "$work/pom.xml" dependency:copy-dependencies \
        -DoutputDirectory="$work/$folder"
}

# compile_against GROUP:ARTIFACT:VERSION...: fills $work/library and $work/classes.
compile_against() {
    need mvn Maven
    fetch library "$@" "org.jetbrains.kotlin:kotlin-stdlib:$compiler"
    fetch compiler "org.jetbrains.kotlin:kotlin-compiler-embeddable:$compiler"
    step "Compiling $here/src" java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx1g -cp "$work/compiler/*" \
        org.jetbrains.kotlin.cli.jvm.K2JVMCompiler -no-stdlib -no-reflect -nowarn \
        -cp "$(printf '%s:' "$work"/library/*.jar)" -d "$work/classes" "$here/src"
    rm -r "$work/compiler"
}

# Changes with anything that the build reads.
fingerprint() {
    cat "$0" "$root/verify/adapters/kotlin/compile.sh" "$here"/src/*.kt | cksum | cut -d' ' -f1
}

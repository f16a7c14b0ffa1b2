# Runs the adapter with the search of verify/jvm, for a script that has built $home.
sources=$root/verify/jvm/java
tools='org.ow2.asm:asm-tree:9.9 com.google.code.gson:gson:2.13.1'
exports='--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED'

# Sets `jdk` to the folder of one that is new enough, or fails.
find_jdk() {
    on_path=$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")
    for jdk in "${JOBTREE_JDK:-}" "${JOBTREE_JDK:-}/lib/jvm" "${JAVA_HOME:-}" "$on_path" /usr/lib/jvm/* \
        /Library/Java/JavaVirtualMachines/*/Contents/Home; do
        ! grep -Eqs '^JAVA_VERSION="(2[5-9]|[3-9][0-9])' "$jdk/release" || [ ! -x "$jdk/bin/javac" ] || return 0
    done
    return 1
}

build_search() {
    need mvn Maven
    fetch tools $tools
    cd "$sources"
    step "Compiling $sources" "$jdk/bin/javac" $exports -proc:none -nowarn -cp "$work/tools/*" -d "$work/engine" \
        $(find engine -name '*.java')
    step "Compiling $here/RaceSearch.java" "$jdk/bin/javac" -proc:none -nowarn -cp "$work/engine:$home/library/*" \
        -d "$work/classes" -sourcepath guest guest/jobtree/guest/*Hooks.java "$here/RaceSearch.java"
    "$jdk/bin/jar" --create --file "$work/engine.jar" --manifest manifest.txt -C "$work/engine" .
    cd "$OLDPWD"
}

exec_with_search() {
    search=$home-search-$(find "$sources" "$here" "$jdk/release" -type f -exec cat {} + | cksum | cut -d' ' -f1)
    once "$search" build_search
    # Filling in a stack trace is slow. It needs one frame, which the library reads when a channel first throws.
    exec "$jdk/bin/java" $exports -Xlog:disable -XX:MaxJavaStackTraceDepth=1 -Djobtree.search=adapter.RaceSearch \
        "-Xbootclasspath/a:$search/engine.jar$(printf ':%s' "$search"/tools/*.jar)" "-javaagent:$search/engine.jar" \
        -cp "$home/classes:$search/classes:$home/library/*" "$@"
}

package jobtree.compiler;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jetbrains.kotlin.com.intellij.psi.PsiElement;
import org.jetbrains.kotlin.com.intellij.psi.TokenType;
import org.jetbrains.kotlin.com.intellij.psi.util.PsiTreeUtil;
import org.jetbrains.kotlin.lexer.KotlinLexer;
import org.jetbrains.kotlin.lexer.KtTokens;
import org.jetbrains.kotlin.psi.KtAnnotationEntry;
import org.jetbrains.kotlin.psi.KtClassOrObject;
import org.jetbrains.kotlin.psi.KtDeclaration;
import org.jetbrains.kotlin.psi.KtFile;
import org.jetbrains.kotlin.psi.KtNameReferenceExpression;
import org.jetbrains.kotlin.psi.KtNamedFunction;
import org.jetbrains.kotlin.psi.KtProperty;
import org.jetbrains.kotlin.psi.KtPsiFactory;
import org.jetbrains.kotlin.psi.KtScriptInitializer;
import org.jetbrains.kotlin.psi.KtTypeAlias;

/**
 * A file as people paste it, made into one that the compiler takes. Each character keeps its line.
 *
 * @param lines how many the user's file has
 * @param isBare whether it is bare statements. The text then has two copies of those lines: first
 *     the declarations, and then the statements inside a `main`
 */
record Snippet(String text, int lines, boolean isBare) {
  private static final Pattern FENCE = Pattern.compile("(?m)^[ \\t]*```\\w*[ \\t]*$");

  /** A file with no import at all has surely left these out. */
  private static final List<String> USUAL_IMPORTS =
      List.of(
          "kotlinx.coroutines.*",
          "kotlinx.coroutines.channels.*",
          "kotlinx.coroutines.flow.*",
          "kotlinx.coroutines.selects.*",
          "kotlinx.coroutines.sync.*",
          "kotlinx.coroutines.test.*",
          "kotlin.concurrent.thread",
          "kotlin.coroutines.*",
          "kotlin.system.*",
          "kotlin.test.*",
          "kotlin.time.Duration.Companion.milliseconds",
          "kotlin.time.Duration.Companion.seconds",
          "android.util.Log");

  static Snippet of(String pasted, KtPsiFactory parser) {
    String text = withPlainSpaces(FENCE.matcher(pasted).replaceAll(""));
    int lines = (int) text.chars().filter(it -> it == '\n').count() + 1;
    // The grammar of scripts allows statements among declarations.
    KtFile file = parser.createFile("snippet.kts", text);
    List<KtDeclaration> items = file.getScript().getDeclarations();
    boolean isBare =
        !hasEntry(file, items) && items.stream().anyMatch(it -> isStatement(it) || isVariable(it));
    String whole = isBare ? wrap(file, items) : text;
    if (!file.getImportDirectives().isEmpty()) {
      return new Snippet(whole, lines, isBare);
    }
    String imports =
        USUAL_IMPORTS.stream().map(it -> "import " + it + ";").collect(Collectors.joining());
    int at = file.getPackageDirective().getTextRange().getEndOffset();
    String separator = file.getPackageDirective().getText().matches("(?s).*[^;]") ? ";" : "";
    return new Snippet(
        whole.substring(0, at) + separator + imports + whole.substring(at), lines, isBare);
  }

  /** The user's line for one of {@link #text}. */
  int sourceLine(int line) {
    return (line - 1) % lines + 1;
  }

  /** A no-break space between tokens is a space. */
  private static String withPlainSpaces(String text) {
    StringBuilder plain = new StringBuilder(text);
    KotlinLexer lexer = new KotlinLexer();
    for (lexer.start(text); lexer.getTokenType() != null; lexer.advance()) {
      if (lexer.getTokenType() == TokenType.BAD_CHARACTER
          && text.charAt(lexer.getTokenStart()) == '\u00a0') {
        plain.setCharAt(lexer.getTokenStart(), ' ');
      }
    }
    return plain.toString();
  }

  private static boolean hasEntry(KtFile file, List<KtDeclaration> items) {
    return items.stream()
            .anyMatch(it -> it instanceof KtNamedFunction && "main".equals(it.getName()))
        || PsiTreeUtil.findChildrenOfType(file, KtAnnotationEntry.class).stream()
            .anyMatch(it -> it.getText().matches("@([\\w.]+\\.)?(Test|JvmStatic)\\b.*"));
  }

  private static boolean isStatement(KtDeclaration item) {
    return item instanceof KtScriptInitializer;
  }

  /** Whether it is a property that could be a local variable. */
  private static boolean isVariable(KtDeclaration item) {
    return item instanceof KtProperty property
        && property.getAccessors().isEmpty()
        && property.getReceiverTypeReference() == null
        && !needsTopLevel(property);
  }

  private static boolean needsTopLevel(KtDeclaration item) {
    return item instanceof KtClassOrObject
        || item instanceof KtTypeAlias
        || item instanceof KtProperty && !item.getAnnotationEntries().isEmpty()
        || List.of(
                KtTokens.CONST_KEYWORD,
                KtTokens.PRIVATE_KEYWORD,
                KtTokens.INTERNAL_KEYWORD,
                KtTokens.PUBLIC_KEYWORD,
                KtTokens.INLINE_KEYWORD)
            .stream()
            .anyMatch(item::hasModifier);
  }

  private static String wrap(KtFile file, List<KtDeclaration> items) {
    Set<String> variables =
        items.stream()
            .filter(Snippet::isVariable)
            .map(KtDeclaration::getName)
            .collect(Collectors.toSet());
    // A local function can use the variables, and a top-level one can be called from anywhere.
    boolean areFunctionsLocal =
        items.stream().anyMatch(it -> it instanceof KtNamedFunction && mentions(it, variables));
    String text = file.getText();
    StringBuilder declarations = new StringBuilder(text);
    StringBuilder statements = new StringBuilder(blank(text));
    boolean hasOwnEntry = false;
    for (KtDeclaration item : items) {
      boolean staysOutside =
          needsTopLevel(item)
              || item instanceof KtProperty && !isVariable(item)
              || item instanceof KtNamedFunction && !areFunctionsLocal;
      if (!staysOutside) {
        int start = item.getTextRange().getStartOffset();
        int end = item.getTextRange().getEndOffset();
        declarations.replace(start, end, blank(item.getText()));
        statements.replace(start, end, item.getText());
        if (text.startsWith(";", end)) {
          statements.setCharAt(end, ';');
        }
        hasOwnEntry |=
            !(item instanceof KtNamedFunction) && mentions(item, Set.of("runBlocking", "runTest"));
      }
    }
    String start =
        hasOwnEntry ? "fun main() {" : "fun main() = kotlinx.coroutines.runBlocking<Unit> {";
    return declarations + "\n" + start + statements + "\n}\n";
  }

  private static boolean mentions(PsiElement item, Set<String> names) {
    return PsiTreeUtil.findChildrenOfType(item, KtNameReferenceExpression.class).stream()
        .anyMatch(it -> names.contains(it.getReferencedName()));
  }

  /** As long as the text, with only its line ends. */
  private static String blank(String text) {
    StringBuilder blank = new StringBuilder();
    text.chars().forEach(it -> blank.append(it == '\n' ? '\n' : ' '));
    return blank.toString();
  }
}

//! A report as JUnit XML: one test for each law, and one for the run as a whole.

use std::io;

use jobtree_conform::internal::note;
use jobtree_conform::{Finding, Report, Verdict};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

struct Case {
    name: String,
    /// The element that says why the test did not pass, with its message and text.
    trouble: Option<(&'static str, String, String)>,
}

pub fn write(report: &Report, output: impl io::Write) -> io::Result<()> {
    let cases = cases(report);
    let count =
        |tag| cases.iter().filter(|it| it.trouble.as_ref().is_some_and(|it| it.0 == tag)).count();
    let counts =
        [cases.len(), count("failure"), count("error"), count("skipped")].map(|it| it.to_string());
    let counts =
        ["tests", "failures", "errors", "skipped"].into_iter().zip(counts.iter().map(|it| &**it));
    let mut xml = Writer::new_with_indent(output, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attribute(("name", &*report.runtime));
        let suite = suite
            .with_attributes(counts)
            .with_attribute(("time", &*format!("{:.3}", report.seconds)));
        suite.write_inner_content(|xml| cases.iter().try_for_each(|case| case.write(xml))).map(drop)
    })?;
    Ok(())
}

fn cases(report: &Report) -> Vec<Case> {
    let shown = |law: Option<&str>| {
        let own = report.findings.iter().filter(|it| it.law == law);
        own.map(Finding::to_string).collect::<Vec<_>>().join("\n")
    };
    let laws = report.laws.iter().map(|law| {
        let trouble = match law.verdict {
            _ if law.disagreements > 0 => {
                Some(("failure", format!("scenarios that failed: {}", law.disagreements)))
            }
            Verdict::Holds => None,
            _ => Some(("skipped", note(report, law))),
        };
        let trouble = trouble.map(|(tag, message)| (tag, message, shown(Some(law.id))));
        Case { name: format!("{} {}", law.id, law.name), trouble }
    });
    let faults = shown(None);
    let message = match &report.cut_short {
        Some(why) => Some(format!("the run was cut short: {why}")),
        None => (!faults.is_empty()).then(|| "a scenario got no usable answer".to_owned()),
    };
    let trouble = message.map(|message| ("error", message, faults));
    laws.chain([Case { name: "every scenario is answered".to_owned(), trouble }]).collect()
}

impl Case {
    fn write(&self, xml: &mut Writer<impl io::Write>) -> io::Result<()> {
        let case = xml
            .create_element("testcase")
            .with_attributes([("classname", "jobtree.conform"), ("name", &self.name)]);
        let Some((tag, message, text)) = &self.trouble else { return case.write_empty().map(drop) };
        case.write_inner_content(|xml| {
            let element = xml.create_element(*tag).with_attribute(("message", &**message));
            element.write_text_content(BytesText::new(text)).map(drop)
        })
        .map(drop)
    }
}
